package main

import (
	"fmt"
	"strings"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/platform/cli"
	"comstar/internal/protocol/terminal"
)

type roomCommands struct {
	Show      roomShowCommand    `cmd:"" help:"List a terminal's settings, and where each comes from."`
	Devices   roomDevicesCommand `cmd:"" help:"List a terminal's speakers, microphones and screens."`
	Set       roomSetCommand     `cmd:"" help:"Change settings; the terminal undoes a change that does not work."`
	Reset     roomResetCommand   `cmd:"" help:"Go back to what the terminal's own configuration says."`
	TestSound testSoundCommand   `cmd:"" help:"Play a sound on a terminal's speaker."`
	MicLevel  micLevelCommand    `cmd:"" help:"Show how loud a terminal's microphone is; the room sees that it listens."`
}

type roomArgument struct {
	Room string `arg:"" help:"The room's name."`
}

type roomShowCommand struct {
	listFlags
	roomArgument
}

func (c *roomShowCommand) Run(env *cli.Env) error { return c.hub(env).ShowRoom(c.Room, c.Listing) }

type roomDevicesCommand roomShowCommand

func (c *roomDevicesCommand) Run(env *cli.Env) error {
	return c.hub(env).RoomDevices(c.Room, c.Listing)
}

type roomSetCommand struct {
	listFlags
	roomArgument
	Settings []string `arg:"" name:"name=value" sep:"none" help:"Such as speaker=USB, microphone=auto, 'wake_word=hey jarvis', rotation=90, brightness=60%, quiet_hours=22:00-07:00 or time_zone=Europe/Berlin."`
}

func (c *roomSetCommand) Run(env *cli.Env) error {
	change := terminal.SettingsChange{Set: map[string]string{}}
	for _, word := range c.Settings {
		name, value, ok := strings.Cut(word, "=")
		if !ok {
			return cli.UsageError(fmt.Sprintf("%q is not NAME=VALUE; put quotes around a value or a room that has spaces", word))
		}
		change.Set[name] = value
	}
	return c.hub(env).ChangeRoom(admin.RoomChange{Room: c.Room, Change: change}, c.Listing)
}

type roomResetCommand struct {
	listFlags
	roomArgument
	Names []string `arg:"" optional:"" name:"setting" help:"The settings to reset."`
	All   bool     `help:"Reset them all."`
}

func (c *roomResetCommand) Run(env *cli.Env) error {
	if c.All == (len(c.Names) > 0) {
		return cli.UsageError("name the settings to reset, or give --all")
	}
	change := terminal.SettingsChange{Reset: c.Names, ResetAll: c.All}
	return c.hub(env).ChangeRoom(admin.RoomChange{Room: c.Room, Change: change}, c.Listing)
}

type testSoundCommand struct {
	dataFlag
	roomArgument
}

func (c *testSoundCommand) Run(env *cli.Env) error { return c.hub(env).TestSound(c.Room) }

type micLevelCommand struct {
	dataFlag
	roomArgument
	For time.Duration `help:"How long to measure, up to 10m." default:"10s"`
}

func (c *micLevelCommand) Run(env *cli.Env) error {
	if c.For <= 0 || c.For > 10*time.Minute {
		return cli.UsageError("--for takes a time of up to 10m, such as 30s")
	}
	return c.hub(env).MicLevel(c.Room, c.For)
}
