mcp:
  services:
    - {builtin: home.security, backend: {type: simulated}}
    - {path: feeder.yaml, backend: {type: simulated}}
