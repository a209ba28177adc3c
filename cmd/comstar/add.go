package main

import (
	"comstar/internal/hub/ctl"
	"comstar/internal/platform/cli"
)

type addCommands struct {
	HomeAssistant addHomeAssistantCommand `cmd:"" help:"Add a Home Assistant's lights, thermostats and sensors. It asks for a token."`
	MCP           addServerCommand        `cmd:"" name:"mcp" help:"Host an MCP server: comstar add mcp NAME -- COMMAND..."`
}

type addHomeAssistantCommand struct {
	dataFlag
	URL    string `arg:"" help:"Its address, such as http://homeassistant.local:8123."`
	Alarm  string `placeholder:"ENTITY" help:"Also add this alarm_control_panel, which residents' agents can then arm and disarm."`
	Guests bool   `help:"Let guests use the lights and thermostats. Whoever speaks to a terminal is one, by default."`
}

func (c *addHomeAssistantCommand) Run(env *cli.Env) error {
	return c.hub(env).AddHomeAssistant(c.URL, c.Alarm, c.Guests)
}

type addServerCommand struct {
	dataFlag
	Name     string   `arg:"" help:"What its tools' names will start with."`
	Command  []string `arg:"" help:"After --, the program and its arguments."`
	Secret   []string `placeholder:"NAME" help:"An environment variable whose value is asked for, or read from a line of standard input."`
	Env      []string `placeholder:"NAME=VALUE" sep:"none" help:"An environment variable that is no secret."`
	ReadOnly []string `placeholder:"PATTERN" help:"Tools that change nothing, such as 'get_*', if the server does not mark them."`
}

func (c *addServerCommand) Run(env *cli.Env) error {
	return c.hub(env).AddServer(ctl.Server{Name: c.Name, Command: c.Command, Env: c.Env, Secrets: c.Secret, ReadOnly: c.ReadOnly})
}
