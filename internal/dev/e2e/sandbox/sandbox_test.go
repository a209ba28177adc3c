// These tests need a kernel with Landlock.
package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/health"
)

// startHub runs a hub on a data folder of the test's choice.
func startHub(t *testing.T, config, data string, options ...rig.Option) *rig.Hub {
	return rig.StartHub(t, append(options, rig.Flags("--config", config), rig.Env("COMSTAR_DATA="+data))...)
}

func TestAChildCannotReachTheHubsData(t *testing.T) {
	t.Parallel()
	for name, place := range map[string]string{
		"under HOME":                   "home/.local/state/hub",
		"as HOME":                      "home",
		"under TMPDIR":                 "tmp/hub",
		"beside the provider's folder": "config/hub",
		"inside the provider's folder": "config/mcp_providers/hub",
		"around the provider's folder": "config",
		"by symlink":                   "links/hub",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := rig.Files(t, map[string]string{
				"config/agent.yaml": "overlay: .", "config/mcp_providers/p.yaml": provider("p", ""), "config/mcp_providers/beside": "near",
				"home/.config/server": "settings", "tmp/.keep": "", "links/.keep": "", "disk/hub/.keep": "", "elsewhere/.keep": "",
			})
			link(t, "../disk/hub", root+"/links/hub")
			data := filepath.Join(root, place)
			write(t, data+"/google/ada.json", `{"refresh_token":"adas"}`)
			hub := startHub(t, root+"/config/agent.yaml", data, rig.Env("HOME="+root+"/home", "TMPDIR="+root+"/tmp"))
			child := shell{t, hub.Connect("/mcp/p", hub.Token("resident"))}

			child.can("cat beside; ls .; echo 1 >/dev/null; head -c1 /dev/urandom")
			child.can(fmt.Sprintf("cd %s/elsewhere; mkdir a b; echo sent >a/log; ln a/log b/log", root))
			child.can(`mkdir -p ~/.cache/new ~/.local/share/new; echo 1 >~/.new; cat ~/.new; echo 1 >"$(mktemp)"`)
			if place != "home" {
				child.can("cat ~/.config/server")
			}
			in := "cd " + data + "; "
			child.cannot(
				in+"cat hub.db", in+"cat journal.db", in+"cat google/ada.json", in+": >>hub.db", in+"echo 1 >google/eve.json",
				in+"ln hub.db "+root+"/elsewhere/copy", in+"truncate -s 0 google/ada.json", in+"rm google/ada.json",
				fmt.Sprintf("cat /proc/%d/environ", hub.PID()), fmt.Sprintf("cat /proc/%d/root%s/hub.db", hub.PID(), data),
				self()+" operate "+data, "mv "+data+" "+data+".old",
			)
		})
	}
}

func TestAChildCannotReadTheKeyOrTheEnvironmentFile(t *testing.T) {
	t.Parallel()
	root := rig.Files(t, map[string]string{
		"agent.yaml": "overlay: .", "mcp_providers/p.yaml": provider("p", ""), "tls/.keep": "", "hub/.keep": "",
		"hub.env": "", ".env": "export API_KEY='hunter2'", "server.env": "OWN_KEY=its-own", "disk/ada.json": "{}",
	})
	link(t, "../disk", root+"/hub/google")
	writeCertificate(t, root+"/tls")
	if err := os.Link(root+"/tls/key", root+"/tls/same-key"); err != nil {
		t.Fatal(err)
	}
	hub := startHub(t, root+"/agent.yaml", root+"/hub", rig.Env("API_KEY=hunter2"), rig.Flags("--tls-cert", root+"/tls/cert", "--tls-key", root+"/tls/key"))
	wait.For(t, "the tool", func() bool { return strings.Contains(hub.Run("tools").OK(), "p_sh") })
	for file, want := range map[string]bool{
		"tls/cert": true, "server.env": true, "tls/key": false, "tls/same-key": false, "hub.env": false, ".env": false, "disk/ada.json": false,
	} {
		if out := hub.Run("call", "p_sh", "script=cat ../"+file).OK(); strings.Contains(out, "Permission denied") == want {
			t.Errorf("reading %s gave %.80q", file, out)
		}
	}
}

func TestAChildCannotReachAnotherUsersCredentials(t *testing.T) {
	t.Parallel()
	root := rig.Files(t, map[string]string{
		"config/agent.yaml":                "overlay: .",
		"config/mcp_providers/own.yaml":    provider("own", "requires_tokens: true"),
		"config/mcp_providers/shared.yaml": provider("shared", ""),
		"hub/google/ada.json":              `{"refresh_token":"adas"}`,
		"hub/google/bob.json":              `{"refresh_token":"bobs"}`,
		"home/.npmrc":                      "fund=false",
		"tmp/.keep":                        "",
	})
	hub := startHub(t, root+"/config/agent.yaml", root+"/hub", rig.Env("HOME="+root+"/home", "TMPDIR="+root+"/tmp"))
	ada, bobsToken := shell{t, hub.Connect("/mcp/own", hub.Token("ada"))}, hub.Token("bob")
	stored := ada.can(`cat ~/.npmrc >/dev/null; echo $GOOGLE_REFRESH_TOKEN | tee ~/token >$TMPDIR/token; echo $PPID ~/token $TMPDIR/token`)
	var pid, inHome, inTemp string
	_, _ = fmt.Sscan(stored, &pid, &inHome, &inTemp)
	for _, path := range []string{"/mcp/own", "/mcp/shared"} {
		other := shell{t, hub.Connect(path, bobsToken)}
		other.cannot("cat /proc/"+pid+"/environ", "cat "+inHome, "cat "+inTemp, "cat ~/token", "cat $TMPDIR/token")
	}

	hub.Run("backup", root+"/backup.tar.gz").OK()
	write(t, root+"/hub/google/ada.json", `{"refresh_token":"another-account"}`)
	ada.cannot("cat ~/token")
	inHome = ada.can("echo $GOOGLE_REFRESH_TOKEN >~/token; echo ~/token")
	hub.Run("google", "unlink", "ada").OK()
	hub.Stop()
	for _, file := range []string{inHome, inTemp} {
		if _, err := os.Stat(file); err == nil {
			t.Errorf("%s is still there", file)
		}
	}
}

func wantSandbox(t *testing.T, doctor rig.Output, states ...health.State) {
	t.Helper()
	var found []health.Finding
	doctor.Code = 0 // other parts may fail
	doctor.JSON(&found)
	if !slices.ContainsFunc(found, func(f health.Finding) bool { return f.Part == "sandbox" && slices.Contains(states, f.State) }) {
		t.Errorf("doctor found %+v", found)
	}
}

func TestAChildCannotReachTheBridgesData(t *testing.T) {
	t.Parallel()
	root := rig.Files(t, map[string]string{"bridge.yaml": "overlay: .", "mcp_providers/p.yaml": provider("p", "")})
	hub := rig.StartHub(t)
	terminal := hub.AddTerminal("garage", rig.Flags("--config", root+"/bridge.yaml"))
	child := shell{t, hub.Connect("/mcp/client.p/garage", hub.Token("resident"))}
	child.can("cat p.yaml; test -f " + terminal.Data + "/identity.json")
	child.cannot("cat "+terminal.Data+"/identity.json", "ls "+terminal.Data, fmt.Sprintf("cat /proc/%d/environ", terminal.PID()))
	control := strings.TrimPrefix(terminal.URL, "http://")
	wantSandbox(t, terminal.Run("doctor", "--control", control, "--json"), health.OK, health.Warning) // an older kernel warns
}

func TestAProviderMayLeaveTheSandbox(t *testing.T) {
	t.Parallel()
	root := rig.Files(t, map[string]string{"agent.yaml": "overlay: .", "mcp_providers/p.yaml": provider("p", "sandbox: false")})
	hub := rig.StartHub(t, rig.Flags("--config", root+"/agent.yaml"))
	shell{t, hub.Connect("/mcp/p", hub.Token("resident"))}.can("cat " + hub.Data + "/hub.db >/dev/null; " + self() + " operate " + hub.Data)
	wantSandbox(t, hub.Run("doctor", "--json"), health.Warning)
}
