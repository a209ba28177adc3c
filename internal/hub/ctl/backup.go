package ctl

import (
	"errors"
	"io"

	"comstar/internal/hub/backup"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
)

// Backup saves the data folder to a file, whether or not a hub runs on it.
func (h Hub) Backup(file string, force bool) error {
	if file == "-" || file == "" {
		return cli.UsageError("a backup goes to a file; name one")
	}
	err := backup.Save(file, force, func(w io.Writer) error {
		archive, err := operator.Backup.Send(h.Ctx, h.Data, operator.None{})
		if errors.Is(err, operator.ErrNoHub) {
			if err := backup.LockAndFinishRestore(h.Data); err != nil {
				return err
			}
			return backup.Write(h.Ctx, w, h.Data)
		} else if err != nil {
			return err
		}
		_, err = w.Write(archive)
		return err
	})
	if err == nil {
		h.Hintf("Saved %s to %s. It holds the hub's key and any Google tokens, so keep it secret.", h.Data, file)
	}
	return err
}

func (h Hub) Restore(file string, force bool) error {
	restored, err := backup.Restore(file, h.Data, force, h.Log)
	if err != nil {
		return err
	}
	h.Hintf("Restored %s as it was at %s.", h.Data, when(restored.Taken))
	if restored.Aside != "" {
		h.Hintf("The old data is in %s.", restored.Aside)
	}
	for _, warning := range restored.Warnings {
		h.Hintf("Warning: %s.", warning)
	}
	return nil
}
