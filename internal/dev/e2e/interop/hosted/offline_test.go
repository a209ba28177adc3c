//go:build interop

package hosted

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/rig"
)

// startsOffline has a hub start a server, restarts the hub, and requires that the server starts again within a call's deadline.
// There is no registry here for the first start either, so that one alone is told so, by the variable offline.
func startsOffline(t *testing.T, provider, bin, offline string, env []string, call func(*rig.Client)) {
	hub := host(t, provider, bin, append(env, offline+"=true")...)
	token := hub.Token("ada")
	listed(t, hub.Connect("/mcp", token), "p")
	hub.Restart(rig.Env(offline + "=false"))
	began := time.Now()
	call(hub.Connect("/mcp", token))
	t.Logf("the first call took %s", time.Since(began).Round(100*time.Millisecond))
}

func TestNpxStartsOffline(t *testing.T) {
	const server = "@modelcontextprotocol/server-filesystem@2026.8.31"
	peer.Meet(t, "server-filesystem, by npx offline", "2026.8.31")
	node := peer.Node(t)
	dir := peer.Install(t, []string{server, "npx"}, func(dir string) []*exec.Cmd {
		const script = `npx -y --ignore-scripts --cache "$1" --package "$2" -c true && npm config get registry >"$1/registry"`
		fill := exec.Command("sh", "-c", script, "sh", dir, server)
		fill.Env = append(os.Environ(), "PATH="+node+":"+os.Getenv("PATH"))
		return []*exec.Cmd{fill}
	})
	if !rig.Isolated(t) {
		return
	}
	registry, err := os.ReadFile(dir + "/registry")
	must.Succeed(t, err)
	files := rig.Files(t, map[string]string{"note.txt": "milk"})
	provider := strings.NewReplacer("id: filesystem_local", "id: p", "/srv/comstar-files", files).Replace(example(t, "filesystem_local"))
	env := []string{"npm_config_cache=" + dir, "npm_config_registry=" + strings.TrimSpace(string(registry))}
	startsOffline(t, provider+"env_from: [npm_config_offline]", node, "npm_config_offline", env, func(client *rig.Client) {
		says(t, client, "p_read_text_file", rig.Args{"path": files + "/note.txt"}, "milk")
	})
}

func TestUvxStartsOffline(t *testing.T) {
	const server = "mcp-server-time==" + timeVersion
	peer.Meet(t, "mcp-server-time, by uvx offline", timeVersion)
	bin := peer.Conda(t, "python="+python, "uv") + "/bin"
	dir := peer.Install(t, []string{server, "uvx"}, func(dir string) []*exec.Cmd {
		return []*exec.Cmd{exec.Command(bin+"/uvx", "--cache-dir", dir, "--python", bin+"/python", "--from", server, "python", "-c", "")}
	})
	if !rig.Isolated(t) {
		return
	}
	provider := "id: p\ncommand: [uvx, " + server + "]\nenv_from: [UV_OFFLINE, UV_CACHE_DIR]"
	startsOffline(t, provider, bin, "UV_OFFLINE", []string{"UV_CACHE_DIR=" + dir}, func(client *rig.Client) {
		says(t, client, "p_get_current_time", rig.Args{"timezone": "Asia/Tokyo"}, "+09:00")
	})
}
