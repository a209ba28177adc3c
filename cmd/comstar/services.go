package main

import (
	"cmp"
	"strings"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/service"
	"comstar/internal/service/journal"
)

type servicesCommand struct {
	dataFlag
	cli.Listing
}

func (c *servicesCommand) Run(env *cli.Env) error {
	services, err := operator.Services.Send(env.Ctx, c.Data, operator.None{})
	if err != nil {
		return err
	}
	return cli.List(env, c.Listing, services, "SERVICE\tROOM\tBACKEND\tMETHODS\tHEALTH", func(s service.Status) []string {
		return []string{s.Name, s.Room, s.Backend, strings.Join(s.Methods, " "), cmp.Or(s.Problem, "ok")}
	})
}

type skillCommands struct {
	Run skillRunCommand `cmd:"" help:"Run a skill and print its result."`
}

type skillRunCommand struct {
	dataFlag
	Name     string   `arg:"" help:"The skill's file name, without .yaml."`
	Entities []string `arg:"" optional:"" help:"Entities, as entity=value."`
}

func (c *skillRunCommand) Run(env *cli.Env) error {
	return sendCall(env, operator.RunSkill, c.Data, c.Name, c.Entities)
}

type operationsCommand struct {
	dataFlag
	cli.Listing
	Limit uint `help:"How many to show." default:"50"`
}

func (c *operationsCommand) Run(env *cli.Env) error {
	operations, err := operator.Operations.Send(env.Ctx, c.Data, int(min(c.Limit, 1<<30)))
	if err != nil {
		return err
	}
	return listOperations(env, c.Listing, operations)
}

func listOperations(env *cli.Env, flag cli.Listing, operations []journal.Operation) error {
	return cli.List(env, flag, operations, "ID\tSTARTED\tSTATE\tUSER\tCALL\tKEY\tCAUSE", func(op journal.Operation) []string {
		call := strings.TrimSpace(op.Room + " " + op.Service + " " + op.Method + " " + string(op.Arguments))
		return []string{op.ID, when(op.Started), string(op.State), op.User, call, op.Key, op.Cause}
	})
}

type reconcileCommand struct {
	dataFlag
	cli.Listing
	List    bool   `help:"List the operations whose outcome is unknown; this is the default." xor:"action"`
	Resolve string `help:"Settle this one." placeholder:"ID" xor:"action"`
	Outcome string `arg:"" optional:"" help:"With --resolve: committed if it happened, failed if it did not."`
}

func (c *reconcileCommand) Run(env *cli.Env) error {
	if c.Resolve == "" && c.Outcome == "" {
		doubts, err := operator.UnknownOperations.Send(env.Ctx, c.Data, operator.None{})
		if err != nil {
			return err
		}
		return listOperations(env, c.Listing, doubts)
	}
	outcome := journal.State(strings.ToUpper(c.Outcome))
	if c.Resolve == "" || (outcome != journal.Committed && outcome != journal.Failed) {
		return cli.UsageError("use --resolve ID committed, or --resolve ID failed")
	}
	_, err := operator.Resolve.Send(env.Ctx, c.Data, admin.Resolution{ID: strings.ToLower(c.Resolve), Happened: outcome == journal.Committed})
	return err
}
