package main

import (
	"path/filepath"
	"strings"
	"testing"
)

// The files are missing, so a count that is allowed gets only as far as the first.
func TestPhotosAtAndOverTheirCount(t *testing.T) {
	var command faceEnrollCommand
	for range 10 {
		command.Photos = append(command.Photos, filepath.Join(t.TempDir(), "missing.jpg"))
	}
	for _, want := range []string{"read a photo", "at most 10 photos"} {
		if err := command.Run(nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d photos: %v", len(command.Photos), err)
		}
		command.Photos = append(command.Photos, command.Photos[0])
	}
}
