//go:build unix

// Command comstar-appliance applies a card's settings at every boot of the image.
package main

import (
	"os"

	"comstar/internal/platform/cli"
	"comstar/internal/terminal/appliance"
)

func main() { os.Exit(cli.Main("comstar-appliance", run)) }

func run(env *cli.Env, args []string) error {
	if len(args) > 0 {
		return cli.UsageError("it takes no arguments; comstar-card.service runs it on the image")
	}
	return appliance.Run(env.Ctx, env.Log)
}
