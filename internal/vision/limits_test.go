package vision

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"comstar/internal/vision/camera/cameratest"
)

func TestAPhotoAtAndOverItsSize(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.jpg")
	for over := range int64(2) {
		if err := errors.Join(os.WriteFile(path, cameratest.Picture(1), 0o600), os.Truncate(path, 10<<20+over)); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadPhoto(path); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}
