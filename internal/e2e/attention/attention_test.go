// Package attention_test runs a real hub and bridge against a stand-in camera and vision server.
package attention_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/rig"
	"comstar/internal/rig/wait"
	"comstar/internal/vision/camera/cameratest"
	"comstar/internal/vision/recognizer"
	"comstar/internal/vision/recognizer/recognizertest"
)

func TestMain(m *testing.M) { rig.Main(m) }

func configured(t *testing.T, format string, args ...any) rig.Option {
	dir := rig.Files(t, map[string]string{"bridge.yaml": fmt.Sprintf(format, args...)})
	return rig.Flags("--config", filepath.Join(dir, "bridge.yaml"))
}

func awaitStatus(t *testing.T, term *rig.Terminal, part string) {
	t.Helper()
	wait.For(t, part+" in the status", func() bool { return strings.Contains(string(term.Get("status").Body), part) })
}

func TestAttentionNeedsNoHub(t *testing.T) {
	t.Parallel()
	camera, server := cameratest.MJPEG(t), recognizertest.New(t, recognizertest.CodeProject)
	term := rig.NewTerminal(t, configured(t, "vision: {camera: %q, url: %q}", strings.Replace(camera.URL, "//", "//u:hunter2@", 1), server.URL))
	term.Start()
	awaitStatus(t, term, `"vision":{"ok":true,"degraded":false,"camera_in_use":true,"present":[]}`)
	server.See(recognizer.Face{UserID: "resident", Confidence: 0.9})
	awaitStatus(t, term, `"mode":"avatar"`)
	awaitStatus(t, term, `"present":["resident"]`)

	term.Post("sleep", "").Want(200)
	awaitStatus(t, term, `"camera_in_use":false`)
	wait.For(t, "the stream to be closed", func() bool { return !camera.Watched() })

	camera.Set(cameratest.Offline)
	term.Post("sleep", `{"action":"exit"}`).Want(200)
	awaitStatus(t, term, `"degraded":true`)
	awaitStatus(t, term, `"mode":"clock"`)
	if said := term.Log() + string(term.Get("status").Body); !strings.Contains(said, "Frigate") || strings.Contains(said, "hunter2") {
		t.Errorf("want the cause and no password in %s", said)
	}
	camera.Set(cameratest.Live)
	awaitStatus(t, term, `"degraded":false`)
	term.Stop()
}

func TestTheHubSeesThroughTheTerminal(t *testing.T) {
	t.Parallel()
	camera, server := cameratest.Snapshot(t), recognizertest.New(t, recognizertest.CodeProject)
	server.See(recognizer.Face{UserID: "resident", Confidence: 0.9})
	config := rig.Files(t, map[string]string{"agent.yaml": "vision:\n  url: " + server.URL})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(config, "agent.yaml")))
	term := hub.AddTerminal("hall", configured(t, "vision: {camera: %q}", camera.URL))
	client := hub.Connect("/mcp/vision", hub.Token("resident"))
	if n := camera.Requests(); n != 0 {
		t.Errorf("%d pictures were taken unasked", n)
	}
	client.Call("who_is_present", nil).Is(`{"people":[{"userid":"resident","confidence":0.9}],"count":1}`)
	awaitStatus(t, term, `"camera_in_use":true`)
	term.Post("sleep", "").Want(200)
	if answer := client.Call("who_is_present", nil); answer.Succeeded() || !strings.Contains(string(answer.Body), "asleep") || server.Looks() != 1 {
		t.Errorf("asleep, after %d looks: %s", server.Looks(), answer.Body)
	}
}
