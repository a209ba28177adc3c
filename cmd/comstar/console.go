package main

import (
	"fmt"

	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
)

type consoleCommand struct {
	dataFlag
	Logout bool `help:"Instead, log every browser out, and end the unused links."`
}

func (c *consoleCommand) Run(env *cli.Env) error {
	if c.Logout {
		_, err := operator.ConsoleLogOut.Send(env.Ctx, c.Data, operator.None{})
		return err
	}
	login, err := operator.ConsoleLink.Send(env.Ctx, c.Data, operator.None{})
	if err != nil {
		return err
	}
	env.Hintf("Open this in a browser. It works once, within %.0f minutes.", login.Life.Minutes())
	_, err = fmt.Fprintln(env.Out, login.URL)
	for _, step := range login.Advice {
		env.Hintf("%s", step)
	}
	return err
}
