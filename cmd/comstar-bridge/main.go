// Command comstar-bridge runs a terminal.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	_ "time/tzdata" // a terminal's system may have no zone files

	"github.com/spf13/pflag"

	"comstar/bridge"
	"comstar/internal/platform/cli"
	"comstar/internal/platform/codepages"
	"comstar/internal/platform/doctor"
	"comstar/internal/platform/footprint"
	"comstar/internal/protocol/health"
	"comstar/internal/terminal/restart"
	"comstar/internal/terminal/update"
)

const program = "comstar-bridge"

func commands() []command {
	return []command{
		{"pair", "TICKET", "Pair with a hub, store the keys and exit. With - as the ticket, read it from standard input.", pairCommand},
		{"run", "", "Run the terminal, paired or not.", runCommand},
		{"devices", "", "List the speakers, microphones and screens that it can use.", devicesCommand},
		{"doctor", "", "Check each part for real, and give the fix for each failure.", doctorCommand},
	}
}

func main() { os.Exit(cli.Main(program, dispatch)) }

func dataFlag(flags *pflag.FlagSet, into *string) {
	flags.StringVar(into, "data", cmp.Or(os.Getenv("COMSTAR_BRIDGE_DATA"), cli.DefaultData(program)),
		"The terminal's data folder, `DIR` ($COMSTAR_BRIDGE_DATA).")
}

func pairCommand(flags *pflag.FlagSet) action {
	var data string
	dataFlag(flags, &data)
	return func(env *cli.Env) error {
		ticket := flags.Arg(0)
		if ticket == "-" {
			text, err := io.ReadAll(io.LimitReader(env.In, 16<<10))
			if err != nil {
				return fmt.Errorf("read the ticket: %w", err)
			}
			ticket = string(text)
		}
		room, err := bridge.Pair(env.Ctx, data, ticket)
		if err != nil {
			return err
		}
		env.Hintf("Paired with the room %s. `comstar-bridge run` connects; if it is running already, it does so now.", cli.Printable(room))
		return nil
	}
}

// bridgeFlags returns what reads them, once they are parsed.
func bridgeFlags(flags *pflag.FlagSet) func() bridge.Options {
	var o bridge.Options
	dataFlag(flags, &o.Data)
	flags.StringVar(&o.Config, "config", "", "A YAML `FILE` of settings; flags override it.")
	flags.StringVar(&o.Control, "control", "127.0.0.1:8776", "The loopback `HOST:PORT` of the /control routes.")
	backend := choice(flags, "audio", "The sound system", "auto", "pulse", "alsa", "virtual", "off")
	flags.StringVar(&o.Speaker, "speaker", "", "A speaker's `NAME` from 'comstar-bridge devices', or part of it.")
	flags.StringVar(&o.Mic, "mic", "", "Likewise a microphone's `NAME`.")
	flags.Func("display", "The screen's `DEVICE`: auto (the default), /dev/fbN, virtual or off.", func(device string) error {
		o.Display = device
		if !slices.Contains([]string{"", "auto", "virtual", "off"}, device) && !strings.HasPrefix(device, "/dev/fb") {
			return errors.New("it takes auto, /dev/fbN, virtual or off")
		}
		return nil
	})
	return func() bridge.Options {
		o.Audio = *backend
		return o
	}
}

func doctorCommand(flags *pflag.FlagSet) action {
	options := bridgeFlags(flags)
	asJSON := flags.Bool("json", false, "Print one JSON array.")
	return func(env *cli.Env) error {
		o := options()
		o.Restarts = restarts(o.Data)
		return doctor.Report(env, cli.Listing{JSON: *asJSON}, func() []health.Finding { return bridge.Doctor(env.Ctx, o) })
	}
}

func runCommand(flags *pflag.FlagSet) action {
	options := bridgeFlags(flags)
	logLevel := flags.String("log-level", cmp.Or(os.Getenv("COMSTAR_LOG_LEVEL"), "info"),
		"Log this `LEVEL` and worse: debug, info, warn or error ($COMSTAR_LOG_LEVEL).")
	return func(env *cli.Env) error {
		o := options()
		var level slog.Level
		if level.UnmarshalText([]byte(*logLevel)) != nil {
			return cli.UsageError("--log-level and $COMSTAR_LOG_LEVEL take debug, info, warn or error")
		}
		o.Log = slog.New(slog.NewTextHandler(env.Err, &slog.HandlerOptions{Level: level}))
		footprint.LimitBridge()
		go footprint.Tidy(env.Ctx)
		go codepages.Shed(env.Ctx)
		return update.Run(env.Ctx, o.Data, o.Log, func(ctx context.Context, updates *update.Receiver) error {
			o.Updates, o.Restarts = updates, restarts(o.Data)
			o.Log = o.Restarts.Begin(o.Log, updates.OnTrial())
			err := bridge.Run(ctx, o)
			o.Restarts.End(err, env.Ctx.Err() == nil) // only an update ends the bridge unasked
			return err
		})
	}
}

func restarts(data string) *restart.Keeper {
	return &restart.Keeper{Data: data, RAM: os.Getenv("RUNTIME_DIRECTORY"), Root: os.DirFS("/")}
}
