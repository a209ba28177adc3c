package ctl

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"comstar/internal/hub/picture"
	"comstar/internal/platform/hint"
)

// readPicture returns a file in base64, scaled to what a call can carry. The hub, which may not be able to open it, scales it to the room.
func (h Hub) readPicture(name string) (string, error) {
	if rest, ok := strings.CutPrefix(name, "~/"); ok { // a shell leaves this alone after image=@
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		name = filepath.Join(home, rest)
	}
	file, err := os.Open(name)
	if err != nil {
		return "", hint.Add(err, "write the picture's path after the @")
	}
	defer file.Close()
	scaled, err := picture.Scale(h.Ctx, file, picture.Target{})
	if err != nil {
		return "", fmt.Errorf("read the picture %s: %w", name, err)
	}
	return base64.StdEncoding.EncodeToString(scaled), nil
}
