package sandbox

import (
	"testing"

	"comstar/internal/dev/rig"
)

// The bridge truncates crash.txt as it starts, so a link there would let a child empty any of its files.
func TestAChildCannotReachTheRecordOfRestarts(t *testing.T) {
	t.Parallel()
	root, ram := rig.Files(t, map[string]string{"bridge.yaml": "overlay: .", "mcp_providers/p.yaml": provider("p", "")}), t.TempDir()
	hub := rig.StartHub(t)
	hub.AddTerminal("garage", rig.Flags("--config", root+"/bridge.yaml"), rig.Env("RUNTIME_DIRECTORY="+ram))
	child := shell{t, hub.Connect("/mcp/client.p/garage", hub.Token("resident"))}
	child.can("test -f " + ram + "/restarts.json")
	child.cannot("cat "+ram+"/restarts.json", "ln -sf restarts.json "+ram+"/crash.txt")
}
