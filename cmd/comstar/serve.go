package main

import (
	"os"
	"os/signal"
	"syscall"

	"comstar/internal/hub"
	"comstar/internal/platform/cli"
	"comstar/internal/platform/footprint"
)

type serveCommand struct {
	dataFlag
	Config       string   `help:"The agent.yaml that names its providers." type:"path" placeholder:"FILE"`
	Listen       string   `help:"Where MCP clients connect." default:"127.0.0.1:8770" env:"COMSTAR_LISTEN"`
	TunnelListen string   `help:"Where terminals connect." default:":8771"`
	TLSCert      string   `name:"tls-cert" help:"A PEM certificate for the MCP listener." and:"tls" placeholder:"FILE"`
	TLSKey       string   `name:"tls-key" help:"Its PEM key." and:"tls" placeholder:"FILE"`
	AllowHost    []string `help:"A further name to accept in Host and Origin, such as a reverse proxy's." placeholder:"NAME"`
	URL          string   `help:"Where others reach the hub, such as a reverse proxy's URL. Implies --allow-host." env:"COMSTAR_PUBLIC_URL" placeholder:"URL"`
}

func (c *serveCommand) Run(env *cli.Env) error {
	if c.Listen == "" { // which would mean every interface
		return cli.UsageError("--listen and $COMSTAR_LISTEN may not be empty; give HOST:PORT, or :PORT for every interface")
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	footprint.Pace(env.Ctx)
	return hub.Run(env.Ctx, hub.Options{
		Data: c.Data, Config: c.Config, Reload: hangups, Listen: c.Listen, TunnelListen: c.TunnelListen,
		TLSCert: c.TLSCert, TLSKey: c.TLSKey, AllowHosts: c.AllowHost, URL: c.URL, Log: env.Log,
	})
}
