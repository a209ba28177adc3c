package main

import (
	"os"
	"os/signal"
	"syscall"

	"comstar/internal/cli"
	"comstar/internal/footprint"
	"comstar/internal/hub"
)

type serveCommand struct {
	dataFlag
	Config       string   `help:"The agent.yaml that names its providers." type:"path" placeholder:"FILE"`
	Listen       string   `help:"Where MCP clients connect." default:"127.0.0.1:8770"`
	TunnelListen string   `help:"Where terminals connect." default:":8771"`
	TLSCert      string   `name:"tls-cert" help:"A PEM certificate for the MCP listener." and:"tls" placeholder:"FILE"`
	TLSKey       string   `name:"tls-key" help:"Its PEM key." and:"tls" placeholder:"FILE"`
	AllowHost    []string `help:"A further name to accept in Host and Origin, such as a reverse proxy's." placeholder:"NAME"`
}

func (c *serveCommand) Run(env *cli.Env) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	footprint.Pace(env.Ctx)
	return hub.Run(env.Ctx, hub.Options{
		Data: c.Data, Config: c.Config, Reload: hangups, Listen: c.Listen, TunnelListen: c.TunnelListen,
		TLSCert: c.TLSCert, TLSKey: c.TLSKey, AllowHosts: c.AllowHost, Log: env.Log,
	})
}
