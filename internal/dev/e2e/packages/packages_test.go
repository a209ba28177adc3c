// These tests unpack the packages; `make dist-test` installs them.
package packages_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
)

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = rig.Root(t), append(os.Environ(), "DEB_COMPRESSION=none")
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v (`make test` installs the tools)\n%s", command, err, out)
	}
	return strings.TrimSpace(string(out))
}

func matches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("no %s in:\n%s", pattern, text)
		}
	}
}

func TestVersionsAreInDpkgsOrder(t *testing.T) {
	older := "0"
	for _, described := range []string{"abc1234-dirty", "v0.1.0-rc1", "v0.1.0", "v0.1.0-9-gabc1234", "v0.1.0-10-g1234567-dirty", "0.1.1"} {
		version := run(t, "scripts/package-version", described)
		run(t, "dpkg", "--validate-version", version)
		run(t, "dpkg", "--compare-versions", older, "lt", version)
		older = version
	}
}

func TestUnpackedPackagesDoTheMainJob(t *testing.T) {
	work, root := t.TempDir(), t.TempDir()
	for name, files := range map[string][2]string{rig.HubProgram: {"agent.yaml", "hub.env"}, rig.BridgeProgram: {"bridge.yaml", "bridge.env"}} {
		run(t, "go", "run", "./internal/dev/manual", rig.Binary(t, name), work, "1.0")
		run(t, "scripts/package", rig.Binary(t, name), runtime.GOARCH, "1.0", work, work)
		deb := filepath.Join(work, name+"_1.0_"+runtime.GOARCH+".deb")
		contents := run(t, "dpkg-deb", "--contents", deb)
		matches(t, contents, `^drwxr-xr-x root/root .* \./$`, `^-rwxr-xr-x root/root .*/usr/bin/`+name+`$`,
			`^-rw------- root/root .*/etc/comstar/`+files[1], `/systemd/system/`+name+`.service$`, `/sysusers.d/`+name+`.conf$`, `/man1/`+name+`.1.gz$`,
			`/doc/`+name+`/docs/reference/packages.md$`)
		if strings.Contains(contents, "./var/") {
			t.Errorf("%s owns something in /var, which dpkg would remove", name)
		}
		matches(t, run(t, "dpkg-deb", "--info", deb, "conffiles"), "^/etc/comstar/"+files[0], "^/etc/comstar/"+files[1])
		matches(t, run(t, "dpkg-deb", "--field", deb, "Depends"), `^libc6 \(>= 2\.\d+`)
		run(t, "dpkg-deb", "--extract", deb, root)
	}

	matches(t, run(t, "cat", filepath.Join(root, "usr/share/doc/comstar-bridge/copyright")), "Kevin Ahrendt", "^MIT License", "END OF TERMS")

	page := run(t, "groff", "-man", "-ww", "-Tascii", "-P-cbou", filepath.Join(work, "man/man1/comstar.1"))
	matches(t, page, `\ACOMSTAR\(1\)`, `comstar token create <user>`, `--ttl=24h\s+How long the ticket lasts`)
	for typed, want := range map[string]string{
		"comstar tok": "token", "comstar token cr": "create", "comstar invite kitchen --t": "--ttl", "comstar-bridge run --sp": "--speaker",
	} {
		name, _, _ := strings.Cut(typed, " ")
		inBash := run(t, "bash", "-c", `. "$0"; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _$COMP_WORDS; echo "${COMPREPLY[*]}"`,
			filepath.Join(root, "usr/share/bash-completion/completions", name), typed)
		matches(t, inBash, "^"+want+"$")
		inZsh := run(t, "zsh", "-fc", `compadd() { print -l -- "$@" }; words=(${=2}); CURRENT=$#words; PREFIX=$words[-1]; . $1`,
			"zsh", filepath.Join(root, "usr/share/zsh/vendor-completions", "_"+name), typed)
		matches(t, inZsh, "^"+want+"$")
	}

	t.Setenv("COMSTAR_TEST_BIN", filepath.Join(root, "usr/bin"))
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(root, "etc/comstar/agent.yaml")))
	hub.AddTerminal("kitchen", rig.Flags("--config", filepath.Join(root, "etc/comstar/bridge.yaml")))
	hub.Connect("/mcp", hub.Token("resident")).Call("play_tone", rig.Args{"tone": "ack"}).OK()
}
