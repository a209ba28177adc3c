package main

import (
	"comstar/internal/hub/routine"
	"comstar/internal/platform/cli"
)

type routineCommands struct {
	List listRoutinesCommand `cmd:"" default:"withargs" help:"List the routines, with each one's next and last firing; this is the default."`
	Run  runRoutineCommand   `cmd:"" help:"Fire a routine now, and wait for its outcome."`
}

type listRoutinesCommand struct{ listFlags }

func (c *listRoutinesCommand) Run(env *cli.Env) error { return c.hub(env).ListRoutines(c.Listing) }

type runRoutineCommand struct {
	dataFlag
	Name   string `arg:"" help:"Its key under routines in agent.yaml."`
	Detail string `help:"What {detail} stands for; by default, the routine's user." placeholder:"TEXT"`
}

func (c *runRoutineCommand) Run(env *cli.Env) error {
	return c.hub(env).RunRoutine(routine.Trial{Name: c.Name, Detail: c.Detail})
}
