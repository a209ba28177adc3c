package main

import (
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
)

type checkCommand struct {
	dataFlag
	File string `arg:"" help:"The agent.yaml to check."`
}

func (c *checkCommand) Run(env *cli.Env) error { return c.hub(env).CheckConfig(c.File) }

type reloadCommand struct{ dataFlag }

func (c *reloadCommand) Run(env *cli.Env) error { return c.hub(env).Reload() }

type consoleCommand struct {
	dataFlag
	Logout bool `help:"Instead, log every browser out, and end the unused links."`
}

func (c *consoleCommand) Run(env *cli.Env) error {
	if c.Logout {
		_, err := operator.ConsoleLogOut.Send(env.Ctx, c.Data, operator.None{})
		return err
	}
	return c.hub(env).ConsoleLink()
}

type doctorCommand struct {
	dataFlag
	Config string `help:"An agent.yaml to check; a running hub checks its own." type:"path" placeholder:"FILE"`
	cli.Listing
}

func (c *doctorCommand) Run(env *cli.Env) error { return c.hub(env).Doctor(c.Config, c.Listing) }

type backupCommand struct {
	dataFlag
	File  string `arg:"" help:"The file to write, a .tar.gz."`
	Force bool   `help:"Replace the file if it exists."`
}

func (c *backupCommand) Run(env *cli.Env) error { return c.hub(env).Backup(c.File, c.Force) }

type restoreCommand struct {
	dataFlag
	File  string `arg:"" help:"A file from 'comstar backup'."`
	Force bool   `help:"Move what the data folder holds aside, into a folder within it. What it revoked or did stays so."`
}

func (c *restoreCommand) Run(env *cli.Env) error { return c.hub(env).Restore(c.File, c.Force) }
