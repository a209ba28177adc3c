package vision_test

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { rig.Main(m) }

const nobody = `{"people":[],"count":0}`

// configured is a flag for a file whose vision section has these keys.
func configured(t *testing.T, keys string) rig.Option {
	dir := rig.Files(t, map[string]string{"config.yaml": "vision: {" + keys + "}"})
	return rig.Flags("--config", filepath.Join(dir, "config.yaml"))
}

func startHub(t *testing.T, keys string, options ...rig.Option) (*rig.Hub, *recognizertest.Server) {
	server := recognizertest.New(t, recognizertest.CodeProject)
	return rig.StartHub(t, append(options, configured(t, "url: '"+server.URL+"', "+keys))...), server
}

type health struct {
	OK             bool
	LastFrameAgeMs *int
	Problem        string
}

func checkCamera(client *rig.Client, room string) (h health) {
	client.Call("check_camera", rig.Args{"room": room}).OK().Decode(&h)
	return h
}

func TestTheToolsSayWhatACameraSees(t *testing.T) {
	t.Parallel()
	source := strings.Replace(cameratest.MJPEG(t).URL, "//", "//resident:${PASSWORD}@", 1)
	hub, server := startHub(t, "api_key_env: KEY, cameras: {Living Room: '"+source+"'}", rig.Env("KEY=hunter1", "PASSWORD=hunter2/#"))
	server.RequireKey("hunter1")
	client := hub.Connect("/mcp/vision", hub.Token("resident"))

	client.Call("who_is_present", nil).Is(nobody)
	client.Call("describe_view", nil).Is(`{"objects":[]}`)
	server.See(recognizer.Face{UserID: "resident", Confidence: 0.9}, recognizer.Face{UserID: "resident", Confidence: 0.52})
	server.SeeObjects(recognizer.Object{Label: "cat", Confidence: 0.5})
	client.Call("who_is_present", nil).Is(`{"people":[{"userid":"resident","confidence":0.9},{"userid":"unknown","confidence":0}],"count":2}`)
	client.Call("describe_view", nil).Is(`{"objects":[{"label":"cat","confidence":0.5}]}`)

	server.Set(recognizertest.Hung)
	hung := client.Go("who_is_present", nil)
	if h := checkCamera(client, "living-room"); !h.OK || h.LastFrameAgeMs == nil {
		t.Errorf("a live camera is %+v", h)
	}
	hung().Fails(tool.Timeout)
	server.Close()
	client.Call("describe_view", nil).Fails(tool.Unavailable)

	guest := hub.Token("visitor", "--guest")
	hub.Connect("/mcp", guest).Call("who_is_present", nil).Fails(tool.PermissionDenied)
	hub.Post("/mcp/vision", guest, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Want(http.StatusForbidden)

	hub.Stop()
	if strings.Contains(hub.Log(), "hunter") {
		t.Error("a secret is in the log")
	}
	_ = filepath.WalkDir(hub.Data, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, server.LastPicture()[:32]) {
			t.Errorf("%s holds a picture", path)
		}
		return nil
	})
}

func TestABadCameraIsNeverFine(t *testing.T) {
	t.Parallel()
	hall, attic := cameratest.Snapshot(t), cameratest.Snapshot(t)
	attic.Set(cameratest.Frozen)
	hub, server := startHub(t, "guest_allowed: true, cameras: {hall: '"+hall.URL+"', attic: '"+attic.URL+"', shed: '${UNSET}'}")
	client := hub.Connect("/mcp", hub.Token("resident"))
	client.Call("who_is_present", nil).Fails(tool.InvalidParams)
	guest := hub.Connect("/mcp", hub.Token("visitor", "--guest", "--rooms", "hall"))
	guest.Call("who_is_present", rig.Args{"room": "attic"}).Fails(tool.PermissionDenied)
	guest.Call("who_is_present", nil).Is(nobody)

	hall.Set(cameratest.Empty)
	frozen := client.Go("who_is_present", rig.Args{"room": "attic"})
	for room, words := range map[string]string{"attic": "no picture from attic", "shed": "UNSET is not set"} {
		if h := checkCamera(client, room); h.OK || h.LastFrameAgeMs != nil || !strings.Contains(h.Problem, words) {
			t.Errorf("%s is %+v", room, h)
		}
	}
	frozen().Fails(tool.DeviceError)
	dead := client.Go("describe_view", rig.Args{"room": "hall"})
	if h := checkCamera(client, "hall"); h.OK || h.LastFrameAgeMs == nil {
		t.Errorf("a camera that died is %+v", h)
	}
	dead().Fails(tool.DeviceError)
	if server.Looks() != 1 {
		t.Errorf("the server got %d pictures, and only one was live", server.Looks())
	}
	hall.Set(cameratest.Live)
	wait.For(t, "the camera to recover", func() bool { return checkCamera(client, "hall").OK })
}
