version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nilerr, unconvert, usestdlibvars, wastedassign]
  settings:
    misspell:
      ignore-rules: [mosquitto]
    depguard: # docs/architecture.md gives the reasons
      rules:
        hub:
          files: ["**/internal/hub/**", "**/cmd/comstar/**", "!$test"]
          deny:
            - {pkg: comstar/internal/terminal, desc: the hub reaches a terminal only through internal/protocol}
            - {pkg: comstar/bridge, desc: the hub reaches a terminal only through internal/protocol}
        all-but-the-hub:
          files: ["!**/internal/hub/**", "!**/cmd/comstar/**", "!**/internal/dev/**", "!$test"]
          deny:
            - {pkg: comstar/internal/hub, desc: the bridge links nothing of the hub's}
        shared:
          files: ["**/internal/mcp/**", "**/internal/service/**", "**/internal/protocol/**", "**/internal/platform/**", "!$test"]
          deny:
            - {pkg: comstar/internal/terminal, desc: both programs link this package}
            - {pkg: comstar/bridge, desc: both programs link this package}
        base:
          files: ["**/internal/protocol/**", "**/internal/platform/**", "!$test"]
          deny:
            - {pkg: comstar/internal/mcp, desc: protocol and platform are below mcp}
            - {pkg: comstar/internal/service, desc: protocol and platform are below service}
        shipped:
          files: ["!**/internal/dev/**", "!$test"]
          deny:
            - {pkg: comstar/internal/dev, desc: nothing shipped imports a rig or a stand-in}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
