// Package models holds the neural networks that are built into the bridge, so that an update brings its own.
// `make models` fetches them from their makers; they are not in git.
package models

import (
	"embed"
	"fmt"
	"io/fs"

	"comstar/internal/platform/hint"
)

//go:embed files
var embedded embed.FS

// Files are the models, by names such as okay_nabu.json.
var Files, _ = fs.Sub(embedded, "files")

// Read returns a copy of one file. Its error wraps fs.ErrNotExist.
func Read(name string) ([]byte, error) {
	data, err := fs.ReadFile(Files, name)
	if err != nil {
		return nil, hint.Add(fmt.Errorf("this bridge was built without a model: %w", err), "run `make models`, and build it again")
	}
	return data, nil
}
