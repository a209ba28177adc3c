package main

import (
	"strings"

	"comstar/internal/hub/admin"
	"comstar/internal/platform/cli"
	"comstar/tunnel"
)

type approveCommand struct {
	dataFlag
	Words []string `arg:"" name:"code-and-room" help:"CODE ROOM: the terminal's nine digits, with or without spaces or hyphens, and the room's name. It replaces any terminal that the room has."`
}

func (c *approveCommand) Run(env *cli.Env) error {
	last := len(c.Words) - 1
	code := strings.Join(c.Words[:last], " ")
	if _, err := tunnel.ParseCode(code); err != nil {
		return cli.UsageError("the usage is `comstar approve CODE ROOM`, with the terminal's nine digits; quote a ROOM that has spaces")
	}
	return c.hub(env).Approve(admin.Approval{Code: code, Room: c.Words[last]})
}

type waitingCommand struct{ listFlags }

func (c *waitingCommand) Run(env *cli.Env) error { return c.hub(env).ListWaiting(c.Listing) }
