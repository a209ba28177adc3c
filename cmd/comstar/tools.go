package main

import (
	"strings"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/service/journal"
)

type toolsCommand struct{ listFlags }

func (c *toolsCommand) Run(env *cli.Env) error { return c.hub(env).ListTools(c.Listing) }

type callCommand struct {
	dataFlag
	Tool      string   `arg:"" help:"A name from 'comstar tools'."`
	Arguments []string `arg:"" optional:"" help:"Arguments, as name=value. For show, image=@FILE sends a picture."`
}

func (c *callCommand) Run(env *cli.Env) error {
	return c.hub(env).Call(operator.Call, c.Tool, c.Arguments)
}

type servicesCommand struct{ listFlags }

func (c *servicesCommand) Run(env *cli.Env) error { return c.hub(env).ListServices(c.Listing) }

type skillCommands struct {
	Run skillRunCommand `cmd:"" help:"Run a skill and print its result."`
}

type skillRunCommand struct {
	dataFlag
	Name     string   `arg:"" help:"The skill's file name, without .yaml."`
	Entities []string `arg:"" optional:"" help:"Entities, as entity=value."`
}

func (c *skillRunCommand) Run(env *cli.Env) error {
	return c.hub(env).Call(operator.RunSkill, c.Name, c.Entities)
}

type operationsCommand struct {
	listFlags
	Limit uint `help:"How many to show." default:"50"`
}

func (c *operationsCommand) Run(env *cli.Env) error {
	return c.hub(env).ListOperations(c.Listing, int(min(c.Limit, 1<<30)))
}

type reconcileCommand struct {
	listFlags
	List    bool   `help:"List the operations whose outcome is unknown; this is the default." xor:"action"`
	Resolve string `help:"Settle this one." placeholder:"ID" xor:"action"`
	Outcome string `arg:"" optional:"" help:"With --resolve: committed if it happened, failed if it did not."`
}

func (c *reconcileCommand) Run(env *cli.Env) error {
	if c.Resolve == "" && c.Outcome == "" {
		return c.hub(env).ListUnknownOperations(c.Listing)
	}
	outcome := journal.State(strings.ToUpper(c.Outcome))
	if c.Resolve == "" || (outcome != journal.Committed && outcome != journal.Failed) {
		return cli.UsageError("use --resolve ID committed, or --resolve ID failed")
	}
	resolution := admin.Resolution{ID: strings.ToLower(c.Resolve), Happened: outcome == journal.Committed}
	_, err := operator.Resolve.Send(env.Ctx, c.Data, resolution)
	return err
}
