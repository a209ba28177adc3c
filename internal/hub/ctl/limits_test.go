package ctl

import (
	"path/filepath"
	"strings"
	"testing"
)

// The files are missing, so a count that is allowed gets only as far as the first.
func TestPhotosAtAndOverTheirCount(t *testing.T) {
	var photos []string
	for range 10 {
		photos = append(photos, filepath.Join(t.TempDir(), "missing.jpg"))
	}
	for _, want := range []string{"read a photo", "at most 10 photos"} {
		if err := (Hub{}).EnrolFace("ada", "", photos); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d photos: %v", len(photos), err)
		}
		photos = append(photos, photos[0])
	}
}
