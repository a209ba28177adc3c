package ctl

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/protocol/terminal"
)

// printable is for an error that may quote a terminal.
func printable(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(cli.Printable(err.Error()))
}

func (h Hub) roomSettings(room string) (terminal.Settings, error) {
	settings, err := operator.RoomSettings.Send(h.Ctx, h.Data, room)
	for _, note := range settings.Notes {
		h.Hintf("Note: %s.", cli.Printable(note))
	}
	return settings, printable(err)
}

// ShowRoom prints a terminal's settings.
func (h Hub) ShowRoom(room string, listing cli.Listing) error {
	settings, err := h.roomSettings(room)
	if err != nil {
		return err
	}
	return h.listSettings(settings.Settings, listing)
}

func (h Hub) listSettings(settings []terminal.Setting, listing cli.Listing) error {
	return cli.List(h.Env, listing, settings, "SETTING\tVALUE\tFROM\tNOW", func(s terminal.Setting) []string {
		return []string{s.Name, s.Value, s.From, cmp.Or(s.Problem, s.Using)}
	})
}

// RoomDevices prints what is plugged into a terminal.
func (h Hub) RoomDevices(room string, listing cli.Listing) error {
	settings, err := h.roomSettings(room)
	if err != nil {
		return err
	}
	return cli.List(h.Env, listing, settings.Devices, "KIND\tID\tNAME\t", func(d terminal.Device) []string {
		return []string{d.Kind, d.ID, d.Name, map[bool]string{true: "in use"}[d.InUse]}
	})
}

// ChangeRoom prints the settings as the change has left them.
func (h Hub) ChangeRoom(in admin.RoomChange, listing cli.Listing) error {
	slow := time.AfterFunc(time.Second, func() { h.Hintf("The terminal is trying it…") })
	settings, err := operator.ChangeRoomSettings.Send(h.Ctx, h.Data, in)
	slow.Stop()
	if err != nil {
		return printable(err)
	}
	return h.listSettings(settings, listing)
}

// TestSound returns once the sound has played.
func (h Hub) TestSound(room string) error {
	_, err := operator.TestSound.Send(h.Ctx, h.Data, room)
	return printable(err)
}

// MicLevel prints a line for each measurement, for about as long as asked.
func (h Hub) MicLevel(room string, length time.Duration) error {
	for range max(1, length/terminal.LevelTime) {
		level, err := operator.MicLevel.Send(h.Ctx, h.Data, room)
		if h.Ctx.Err() != nil {
			return nil //nolint:nilerr // an interrupt is no failure
		} else if err != nil {
			return printable(err)
		}
		bar := strings.Repeat("#", max(0, level.Decibels+80)/2)
		if level.Decibels == terminal.Silence {
			bar = "digital silence"
		}
		if _, err := fmt.Fprintf(h.Out, "%4d dBFS  %s\n", level.Decibels, bar); err != nil {
			return err
		}
	}
	return nil
}
