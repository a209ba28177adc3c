package main

import (
	"fmt"
	"strings"

	"comstar/internal/hub/config"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
)

type checkCommand struct {
	File string `arg:"" help:"The agent.yaml to check."`
}

func (c *checkCommand) Run(env *cli.Env) error {
	if c.File == "" {
		return cli.UsageError("name the file to check")
	}
	loaded, err := config.Load(c.File)
	warn(env, loaded.Warnings)
	if err != nil {
		env.Hintf("%s", err)
		return fmt.Errorf("%s is not usable: %d to fix", c.File, strings.Count(err.Error(), "\n")+1)
	}
	_, err = fmt.Fprintf(env.Out, "ok: %s\n", loaded.Summary())
	return err
}

type reloadCommand struct{ dataFlag }

func (c *reloadCommand) Run(env *cli.Env) error {
	reloaded, err := operator.Reload.Send(env.Ctx, c.Data, operator.None{})
	if err != nil {
		return err
	}
	warn(env, reloaded.Warnings)
	_, err = fmt.Fprintf(env.Out, "ok: %s\n", reloaded.Summary)
	return err
}

func warn(env *cli.Env, warnings []string) {
	for _, warning := range warnings {
		env.Hintf("warning: %s", warning)
	}
}
