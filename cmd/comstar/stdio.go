package main

import (
	"net/url"
	"os"
	"strings"

	"comstar/internal/mcp/stdio"
	"comstar/internal/platform/cli"
)

type stdioCommand struct {
	URL *url.URL `required:"" help:"The hub's MCP endpoint, such as http://127.0.0.1:8770/mcp."`
}

func (c *stdioCommand) Run(env *cli.Env) error {
	token := strings.TrimSpace(os.Getenv("COMSTAR_TOKEN"))
	if token == "" {
		return cli.UsageError("$COMSTAR_TOKEN is not set; `comstar token create USER` on the hub prints a token")
	}
	if c.URL.Scheme != "http" && c.URL.Scheme != "https" {
		return cli.UsageError("--url must start with http:// or https://")
	}
	return (&stdio.Relay{URL: c.URL.String(), Token: token, Out: env.Out, Log: env.Log}).Run(env.Ctx, env.In)
}
