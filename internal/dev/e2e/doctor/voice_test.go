package doctor

import (
	"fmt"
	"path/filepath"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/protocol/health"
)

func TestVoiceWithNoTerminalAndNoServer(t *testing.T) {
	t.Parallel()
	dir := rig.Files(t, map[string]string{
		"agent.yaml": fmt.Sprintf("overlay: .\nvoice: {tts: {type: wyoming, url: %q}, rooms: {Kitchen: {agent: house}}}", rig.Reserve(t)),

		"agent_providers/house.yaml": "id: house",
	})
	r := hubDoctor(t, rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml"))))
	r.want("voice.rooms", health.Warning, "no terminal is paired with kitchen")
	r.want("voice.tts", health.Failed, "connection refused")
}
