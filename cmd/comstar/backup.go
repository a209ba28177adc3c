package main

import (
	"errors"
	"io"

	"comstar/internal/hub/backup"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
)

type backupCommand struct {
	dataFlag
	File  string `arg:"" help:"The file to write, a .tar.gz."`
	Force bool   `help:"Replace the file if it exists."`
}

func (c *backupCommand) Run(env *cli.Env) error {
	if c.File == "-" || c.File == "" {
		return cli.UsageError("a backup goes to a file; name one")
	}
	err := backup.Save(c.File, c.Force, func(w io.Writer) error {
		archive, err := operator.Backup.Send(env.Ctx, c.Data, operator.None{})
		if errors.Is(err, operator.ErrNoHub) {
			if err := backup.MakeWhole(c.Data); err != nil {
				return err
			}
			return backup.Write(env.Ctx, w, c.Data)
		} else if err != nil {
			return err
		}
		_, err = w.Write(archive)
		return err
	})
	if err == nil {
		env.Hintf("Saved %s to %s. It holds the hub's key and any Google tokens, so keep it secret.", c.Data, c.File)
	}
	return err
}

type restoreCommand struct {
	dataFlag
	File  string `arg:"" help:"A file from 'comstar backup'."`
	Force bool   `help:"Move what the data folder holds aside, into a folder within it. What it revoked or did stays so."`
}

func (c *restoreCommand) Run(env *cli.Env) error {
	restored, err := backup.Restore(c.File, c.Data, c.Force, env.Log)
	if err != nil {
		return err
	}
	env.Hintf("Restored %s as it was at %s.", c.Data, when(restored.Taken))
	if restored.Aside != "" {
		env.Hintf("The old data is in %s.", restored.Aside)
	}
	for _, warning := range restored.Warnings {
		env.Hintf("Warning: %s.", warning)
	}
	return nil
}
