package main

import (
	"strconv"

	"comstar/internal/hub/fleet"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
)

type ticketCommands struct {
	List     ticketListCommand     `cmd:"" help:"List the usable tickets, without their secrets."`
	Withdraw ticketWithdrawCommand `cmd:"" help:"Withdraw a ticket; its room's terminal stays paired."`
}

type ticketListCommand struct {
	dataFlag
	cli.Listing
}

func (c *ticketListCommand) Run(env *cli.Env) error {
	tickets, err := operator.Tickets.Send(env.Ctx, c.Data, operator.None{})
	if err != nil {
		return err
	}
	return cli.List(env, c.Listing, tickets, "ID\tROOM\tEXPIRES\tREPLACES", func(t fleet.Ticket) []string {
		return []string{t.ID, t.Room, when(t.Expires), strconv.FormatBool(t.Replaces)}
	})
}

type ticketWithdrawCommand struct {
	dataFlag
	ID string `arg:"" help:"The ticket's id, from 'comstar ticket list'."`
}

func (c *ticketWithdrawCommand) Run(env *cli.Env) error {
	_, err := operator.WithdrawTicket.Send(env.Ctx, c.Data, c.ID)
	return err
}
