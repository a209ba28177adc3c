//go:build unix

package appliance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"comstar/internal/platform/datadir"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/card"
)

// A rewrite is comstar.yaml before and after Imager's settings are filled in. Neither holds a secret.
type rewrite struct {
	Old []byte `json:"old"`
	New []byte `json:"new"`
}

// explains reports whether a file is the old one, the new one, or a mix of the two, and so not a person's edit.
func (r rewrite) explains(file []byte) bool {
	common := min(len(r.Old), len(r.New))
	if len(file) < common || len(file) > max(len(r.Old), len(r.New)) {
		return false
	}
	for i, b := range file[:common] {
		if b != r.Old[i] && b != r.New[i] {
			return false
		}
	}
	return true
}

// takeImager adds the settings of Raspberry Pi Imager's dialog to state and to comstar.yaml, whose text is file,
// and then wipes Imager's files. Each step is recorded first, so the next boot finishes what a power cut interrupts.
// With no good file to add them to, they serve for this boot and stay where they are.
func (a *appliance) takeImager(ctx context.Context, state *stored, file []byte) (card.Settings, error) {
	if state.Wiping != nil {
		return state.Settings, a.finishWiping(ctx, state)
	}
	im, err := a.readImager(ctx)
	for _, mistake := range im.Mistakes {
		a.complain("A mistake in Imager's settings", errors.New(mistake))
	}
	s, taken := state.Settings.Fill(im.Settings)
	if err != nil || file == nil || im.Read == nil {
		return s, err
	}
	taken.WiFi.Password = ""
	filled, _, err := card.Render(file, taken)
	if err != nil {
		return s, fmt.Errorf("they cannot be added to %s: %w", card.FileName, err)
	}
	state.Settings, state.Rewriting = s, &rewrite{Old: file, New: card.Erase(filled)}
	if err := jsonfile.Save(a.path(storedFile), state); err != nil {
		return s, err
	}
	if err := a.finishRewrite(ctx, state); err != nil {
		return s, err
	}
	state.Wiping = im.Read
	if err := jsonfile.Save(a.path(storedFile), state); err != nil {
		return s, err
	}
	return s, a.finishWiping(ctx, state)
}

func (a *appliance) readImager(ctx context.Context) (im card.Imager, _ error) {
	err := a.withCard(ctx, "ro", func(dir string) error {
		files := map[string][]byte{}
		for _, name := range card.ImagerFiles {
			raw, err := yamlfile.Read(filepath.Join(dir, name))
			if err == nil {
				files[name] = raw
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		cmdline, _ := yamlfile.Read(filepath.Join(dir, "cmdline.txt"))
		im = card.ParseImager(files, string(cmdline))
		return nil
	})
	return im, err
}

// finishRewrite leaves alone a file that was edited since. Imager's are still whole then, and are read again.
func (a *appliance) finishRewrite(ctx context.Context, state *stored) error {
	if state.Rewriting == nil {
		return nil
	}
	err := a.withCard(ctx, "rw", func(dir string) error {
		path := card.Find(dir)
		file, err := yamlfile.Read(path)
		if err == nil && !state.Rewriting.explains(file) {
			return nil
		}
		return overwrite(path, state.Rewriting.New)
	})
	if err != nil {
		return fmt.Errorf("%s cannot be written, so check the boot drive on a computer: %w", card.FileName, err)
	}
	state.Rewriting = nil
	return jsonfile.Save(a.path(storedFile), state)
}

func (a *appliance) finishWiping(ctx context.Context, state *stored) error {
	err := a.withCard(ctx, "rw", func(dir string) (err error) {
		for _, name := range state.Wiping {
			err = errors.Join(err, wipe(filepath.Join(dir, name)))
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("they are stored, but delete %s from the boot drive: %w", strings.Join(state.Wiping, ", "), err)
	}
	state.Wiping = nil
	return jsonfile.Save(a.path(storedFile), state)
}

// wipe writes zeros over a file, and deletes it. FAT frees its blocks only once it is closed,
// so a power cut cannot leave a name that points at free blocks.
func wipe(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := overwrite(path, make([]byte, info.Size())); err != nil {
		return err
	}
	err = os.Remove(path)
	datadir.SyncFolder(filepath.Dir(path))
	return err
}
