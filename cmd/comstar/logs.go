package main

import (
	"context"
	"errors"
	"fmt"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/protocol/terminal"
)

type logsCommand struct {
	dataFlag
	Room  string `arg:"" help:"The room's name."`
	Lines int    `help:"How many of the newest lines to print, up to 1000." short:"n" default:"100"`
}

func (c *logsCommand) Run(env *cli.Env) error {
	if c.Lines < 1 || c.Lines > terminal.MaxLogLines {
		return cli.UsageError(fmt.Sprintf("--lines takes 1 to %d", terminal.MaxLogLines))
	}
	ctx, cancel := context.WithTimeout(env.Ctx, admin.CheckLimit+hubAnswers)
	defer cancel()
	log, err := operator.Logs.Send(ctx, c.Data, admin.RoomLog{Room: c.Room, Lines: c.Lines})
	if err != nil {
		return errors.New(cli.Printable(err.Error())) // it may quote the terminal
	}
	for _, line := range log.Lines {
		if _, err := fmt.Fprintln(env.Out, cli.Printable(line)); err != nil {
			return err
		}
	}
	return nil
}
