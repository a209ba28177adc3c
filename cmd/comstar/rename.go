package main

import (
	"comstar/internal/hub/admin"
	"comstar/internal/platform/cli"
)

type renameCommand struct {
	dataFlag
	Old string `arg:"" help:"The room's name now."`
	New string `arg:"" help:"Its new name; quote one that has spaces."`
}

func (c *renameCommand) Run(env *cli.Env) error {
	return c.hub(env).Rename(admin.Renaming{Old: c.Old, New: c.New})
}
