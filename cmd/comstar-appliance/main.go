//go:build unix

// Command comstar-appliance applies a card's settings at every boot of the image, and installs new systems.
package main

import (
	"os"
	"strings"

	"comstar/internal/platform/cli"
	"comstar/internal/terminal/appliance"
)

func main() { os.Exit(cli.Main("comstar-appliance", run)) }

func run(env *cli.Env, args []string) error {
	switch strings.Join(args, " ") {
	case "":
		return appliance.Run(env.Ctx, env.Log)
	case "update":
		return appliance.Update(env.Ctx, env.Log)
	}
	return cli.UsageError("it takes no argument, or `update`; the image's services run it")
}
