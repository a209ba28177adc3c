package vision_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/rig"
	"comstar/internal/platform/recognizer"
)

func TestEnrollListAndDelete(t *testing.T) {
	t.Parallel()
	hub, server := startHub(t, "cameras: {hall: '"+cameratest.Snapshot(t).URL+"'}")
	dir := rig.Files(t, map[string]string{"a.jpg": string(cameratest.Picture(1)), "notes.txt": "text"})
	photo := filepath.Join(dir, "a.jpg")

	hub.Run("face", "enroll", "resident", photo).Fails(1, "found no face")
	server.See(recognizer.Face{UserID: recognizer.Stranger})
	hub.Run("face", "enroll", "resident").Fails(2, "either photos or --room")
	hub.Run("face", "enroll", "Unknown", photo).Fails(1, "reserved")
	hub.Run("face", "enroll", "guest", photo).Fails(1, "reserved")
	hub.Run("face", "enroll", "resident", filepath.Join(dir, "notes.txt")).Fails(1, "not a JPEG or a PNG")
	hub.Run("face", "enroll", "resident", "--room", "attic").Fails(1, "[hall]")

	tenPhotos := append([]string{"face", "enroll", "Resident"}, slices.Repeat([]string{photo}, 10)...)
	hub.Run(append(tenPhotos, photo)...).Fails(2, "at most 10")
	hub.Run(tenPhotos...).OK()
	for _, again := range []bool{false, true} {
		enrolment := hub.Run("face", "enroll", "Tenant", "--room", "Hall")
		if enrolment.OK(); strings.Contains(enrolment.Stderr, "replaced the face") != again {
			t.Errorf("with a face already there: %t, it said %s", again, enrolment.Stderr)
		}
	}
	if resident, tenant := len(server.Photos("resident")), len(server.Photos("tenant")); resident != 10 || tenant != 3 {
		t.Errorf("the server has %d and %d photos, want 10 and 3", resident, tenant)
	}
	hub.Run("face", "delete", "RESIDENT").OK()
	hub.Run("face", "delete", "resident").Fails(1, "no face is enrolled")
	if list := strings.Join(strings.Fields(hub.Run("face", "list", "--json").OK()), ""); list != `[{"userid":"tenant"}]` {
		t.Errorf("the list is %s", list)
	}
}
