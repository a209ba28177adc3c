package vision_test

import (
	"fmt"
	"strings"
	"testing"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/tool"
)

func awaitStatus(t *testing.T, term *rig.Terminal, part string) {
	t.Helper()
	wait.For(t, part+" in the status", func() bool { return strings.Contains(string(term.Get("status").Body), part) })
}

func TestAttentionNeedsNoHub(t *testing.T) {
	t.Parallel()
	camera, server := cameratest.MJPEG(t), recognizertest.New(t, recognizertest.CodeProject)
	term := rig.NewTerminal(t, configured(t, fmt.Sprintf("camera: %q, url: %q", strings.Replace(camera.URL, "//", "//u:hunter2@", 1), server.URL)))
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
	camera := cameratest.Snapshot(t)
	hub, server := startHub(t, "cameras: {porch: terminal}")
	server.See(recognizer.Face{UserID: "resident", Confidence: 0.9})
	term := hub.AddTerminal("hall", configured(t, "camera: '"+camera.URL+"'"))
	client := hub.Connect("/mcp/vision", hub.Token("resident"))
	hall := rig.Args{"room": "hall"}
	if n := camera.Requests(); n != 0 {
		t.Errorf("%d pictures were taken unasked", n)
	}
	client.Call("who_is_present", hall).Is(`{"people":[{"userid":"resident","confidence":0.9}],"count":1}`)
	client.Call("who_is_present", rig.Args{"room": "porch"}).Fails(tool.Unavailable)
	awaitStatus(t, term, `"camera_in_use":true`)
	term.Post("sleep", "").Want(200)
	if answer := client.Call("who_is_present", hall); answer.Succeeded() || !strings.Contains(string(answer.Body), "asleep") || server.Looks() != 1 {
		t.Errorf("asleep, after %d looks: %s", server.Looks(), answer.Body)
	}

	term.Stop()
	hub.WaitOffline("hall")
	client.Call("who_is_present", hall).Fails(tool.Unavailable)
	if h := checkCamera(client, "hall"); h.OK || h.LastFrameAgeMs == nil || !strings.Contains(h.Problem, "offline") {
		t.Errorf("an offline terminal's camera is %+v", h)
	}
}
