package main

import (
	"fmt"
	"strings"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
)

type inviteCommand struct {
	dataFlag
	Room    string        `arg:"" help:"The room's name."`
	Address []string      `help:"Where the terminal will find the hub; by default, the addresses that the tunnel listens on." placeholder:"HOST:PORT"`
	TTL     time.Duration `help:"How long the ticket lasts." default:"24h"`
}

func (c *inviteCommand) Run(env *cli.Env) error {
	ticket, err := operator.Invite.Send(env.Ctx, c.Data, admin.Invitation{Room: c.Room, Addresses: c.Address, TTL: c.TTL})
	if err != nil {
		return err
	}
	if ticket.Replaces {
		env.Hintf("%s is already paired. Using this ticket will replace its terminal.", c.Room)
	}
	env.Hintf("On the terminal, run `comstar-bridge pair TICKET` within %s. It will dial %s.", c.TTL, strings.Join(ticket.Addresses, ", "))
	_, err = fmt.Fprintln(env.Out, ticket.Text)
	return err
}

type terminalsCommand struct {
	dataFlag
	cli.Listing
}

func (c *terminalsCommand) Run(env *cli.Env) error {
	terminals, err := operator.Terminals.Send(env.Ctx, c.Data, operator.None{})
	if err != nil {
		return err
	}
	return cli.List(env, c.Listing, terminals, "ROOM\tSTATE\tSINCE\tADDRESS\tVERSION", func(t fleet.Status) []string {
		state := "offline"
		if t.Online {
			state = "online"
		}
		if t.Twin != "" {
			state += ", with a twin at " + t.Twin
		}
		return []string{t.Room, state, when(t.Since), t.Address, t.Version}
	})
}

func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

type unpairCommand struct {
	dataFlag
	Room string `arg:"" help:"The room's name."`
}

func (c *unpairCommand) Run(env *cli.Env) error {
	_, err := operator.Unpair.Send(env.Ctx, c.Data, c.Room)
	return err
}
