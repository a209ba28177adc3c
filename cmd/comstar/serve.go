package main

import (
	"cmp"
	"log/slog"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"comstar/internal/hub"
	"comstar/internal/mcp/stdio"
	"comstar/internal/platform/cli"
	"comstar/internal/platform/footprint"
	"comstar/internal/platform/logbatch"
)

type serveCommand struct {
	dataFlag
	Config       string   `help:"The agent.yaml that names its providers; by default the data folder's, if it has one." type:"path" placeholder:"FILE"`
	Listen       string   `help:"Where MCP clients connect." default:"127.0.0.1:8770" env:"COMSTAR_LISTEN"`
	TunnelListen string   `help:"Where terminals connect." default:":8771"`
	TLSCert      string   `name:"tls-cert" help:"A PEM certificate for the MCP listener." and:"tls" placeholder:"FILE"`
	TLSKey       string   `name:"tls-key" help:"Its PEM key." and:"tls" placeholder:"FILE"`
	AllowHost    []string `help:"A further name to accept in Host and Origin, such as a reverse proxy's." placeholder:"NAME"`
	URL          string   `help:"Where others reach the hub, such as a reverse proxy's URL. Implies --allow-host." env:"COMSTAR_PUBLIC_URL" placeholder:"URL"`

	AccessLife time.Duration `name:"oauth-access-life" help:"How soon an OAuth client must refresh, from 5s to 24h." default:"1h"`
	logFlag
}

func (c *serveCommand) Run(env *cli.Env) error {
	if c.Listen == "" { // which would mean every interface
		return cli.UsageError("--listen and $COMSTAR_LISTEN may not be empty; give HOST:PORT, or :PORT for every interface")
	}
	if c.AccessLife < 5*time.Second || c.AccessLife > 24*time.Hour {
		return cli.UsageError("--oauth-access-life must be from 5s to 24h")
	}
	log, flush, err := c.logger(env)
	if err != nil {
		return err
	}
	defer flush()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	footprint.Pace(env.Ctx)
	return hub.Run(env.Ctx, hub.Options{
		Data: c.Data, Config: c.Config, Reload: hangups, Listen: c.Listen, TunnelListen: c.TunnelListen,
		TLSCert: c.TLSCert, TLSKey: c.TLSKey, AllowHosts: c.AllowHost, URL: c.URL, AccessLife: c.AccessLife, Log: log,
		ScaleCommand: []string{self, "scale-picture"},
	})
}

type stdioCommand struct {
	URL *url.URL `required:"" help:"The hub's MCP endpoint, such as http://127.0.0.1:8770/mcp."`
	logFlag
}

func (c *stdioCommand) Run(env *cli.Env) error {
	token := strings.TrimSpace(os.Getenv("COMSTAR_TOKEN"))
	if token == "" {
		return cli.UsageError("$COMSTAR_TOKEN is not set; `comstar token create USER` on the hub prints a token")
	}
	if c.URL.Scheme != "http" && c.URL.Scheme != "https" {
		return cli.UsageError("--url must start with http:// or https://")
	}
	log, flush, err := c.logger(env)
	if err != nil {
		return err
	}
	defer flush()
	return (&stdio.Relay{URL: c.URL.String(), Token: token, Out: env.Out, Log: log}).Run(env.Ctx, env.In)
}

type logFlag struct {
	LogLevel string `help:"Log this and worse: debug, info, warn or error. Audit lines are info." default:"info" env:"COMSTAR_LOG_LEVEL" placeholder:"LEVEL"`
}

func (f logFlag) logger(env *cli.Env) (_ *slog.Logger, flush func(), _ error) {
	var level slog.Level
	if level.UnmarshalText([]byte(cmp.Or(f.LogLevel, "info"))) != nil {
		return nil, nil, cli.UsageError("--log-level and $COMSTAR_LOG_LEVEL take debug, info, warn or error")
	}
	log, flush := logbatch.New(env.Err, &slog.HandlerOptions{Level: level})
	return log, flush, nil
}
