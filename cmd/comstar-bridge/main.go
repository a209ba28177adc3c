// Command comstar-bridge runs a terminal.
package main

import (
	"fmt"
	"io"
	"os"
	"time"
	_ "time/tzdata" // a terminal's system may have no zone files

	"github.com/alecthomas/kong"

	"comstar/bridge"
	"comstar/internal/cli"
)

type commands struct {
	Pair    pairCommand    `cmd:"" help:"Pair with a hub, store the keys and exit."`
	Run     runCommand     `cmd:"" help:"Run the terminal, paired or not."`
	Devices devicesCommand `cmd:"" help:"List the speakers, microphones and screens that it can use."`

	Version kong.VersionFlag `help:"Print the version."`
}

type dataFlag struct {
	Data string `help:"The terminal's data folder." env:"COMSTAR_BRIDGE_DATA" default:"${data}" type:"path" placeholder:"DIR"`
}

func main() {
	os.Exit(cli.Main("comstar-bridge", "Gives an AI agent a body in a room: the terminal.", &commands{}))
}

type pairCommand struct {
	dataFlag
	Ticket string `arg:"" help:"From 'comstar invite ROOM'; - reads it from standard input."`
}

func (c *pairCommand) Run(env *cli.Env) error {
	if c.Ticket == "-" {
		text, err := io.ReadAll(io.LimitReader(env.In, 16<<10))
		if err != nil {
			return fmt.Errorf("read the ticket: %w", err)
		}
		c.Ticket = string(text)
	}
	room, err := bridge.Pair(env.Ctx, c.Data, c.Ticket)
	if err != nil {
		return err
	}
	env.Hintf("Paired with the room %s. `comstar-bridge run` connects; if it is running already, it does so now.", cli.Printable(room))
	return nil
}

type runCommand struct {
	dataFlag
	Config  string `help:"A YAML file of settings; flags override it." type:"path" placeholder:"FILE"`
	Control string `help:"Where the /control routes listen; loopback only." default:"127.0.0.1:8776"`
	Audio   string `help:"auto (the default), pulse, alsa, virtual or off." enum:",auto,pulse,alsa,virtual,off" default:"" placeholder:"BACKEND"`
	Speaker string `help:"A speaker from 'comstar-bridge devices', or part of its name." placeholder:"NAME"`
	Mic     string `help:"Likewise a microphone." placeholder:"NAME"`
	Display string `help:"auto (the default), /dev/fbN, virtual or off." placeholder:"DEVICE"`
}

func (c *runCommand) Run(env *cli.Env) error {
	defer time.AfterFunc(time.Second, settle).Stop()
	return bridge.Run(env.Ctx, bridge.Options{
		Data: c.Data, Config: c.Config, Control: c.Control,
		Audio: c.Audio, Speaker: c.Speaker, Mic: c.Mic, Display: c.Display, Log: env.Log,
	})
}
