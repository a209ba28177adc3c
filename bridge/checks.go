package bridge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"comstar/display"
	"comstar/internal/build"
	"comstar/internal/mcp/hosted"
	"comstar/internal/platform/doctor"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/link"
)

const maxDoctors = 4 // at once

// state serves terminal.StateRoute.
func (b *bridge) state(context.Context, terminal.None) (terminal.State, error) {
	now := b.room.Snapshot()
	state := terminal.State{Parts: b.parts(), Mode: string(cmp.Or(now.Mode, display.Clock)), Sleeping: now.Asleep}
	state.Timers = b.timers.ListTimers()
	state.Screen = b.screen.Describe()
	if b.audio.Status().Speaker.OK { // or else asking would try to open one
		if level, err := b.speaker.Volume(); err == nil {
			state.Volume = &level
		}
	}
	if media := b.player.Media(); media.State != terminal.MediaStopped {
		state.Media = &media
	}
	return state, nil
}

// parts reports on the devices from what is already known of them.
func (b *bridge) parts() []health.Finding {
	parts := b.devices.Known()
	if b.camera.Source != nil {
		parts = append(parts, b.camera.Finding())
	}
	parts = append(parts, b.input.Findings()...)
	return slices.Concat(parts, b.panel.Findings(), b.power.Known(), b.settingsFindings(), b.timers.Findings(), b.restarts.Findings())
}

func (b *bridge) settingsFindings() []health.Finding {
	return append(b.room.Findings(), b.setup.Findings()...)
}

// trueTime is zero until the hub or a time server has given it.
func (b *bridge) trueTime() time.Time {
	offset, _, known := b.room.Snapshot().Clock.Read(nil)
	if !known {
		return time.Time{}
	}
	return time.Now().Add(offset)
}

// doctor serves terminal.DoctorRoute.
func (b *bridge) doctor(ctx context.Context, _ terminal.None) (terminal.DoctorReport, error) {
	defer b.doctors.Add(-1)
	if b.doctors.Add(1) > maxDoctors {
		return terminal.DoctorReport{}, errors.New("four doctors are checking it already; try again shortly")
	}
	checks := slices.Concat([]health.Check{
		health.One("link", b.link.Check),
		{Part: "config", Run: func(context.Context) []health.Finding { return checkConfigFile(b.configFile) }},
		doctor.Folder(b.data, link.IdentityFile, link.TicketFile, link.CodeFile),
		health.One("clock", func(context.Context) health.Finding { return b.room.Snapshot().Clock.Finding() }),
		{Part: "update", Run: b.updates.Findings},
	}, b.partChecks(), b.services.DeviceChecks())
	return terminal.DoctorReport{Version: build.Version, Parts: health.Run(ctx, terminal.CheckLimit, checks)}, nil
}

// partChecks are those that are the same whether the bridge is running or only opened.
func (b *bridge) partChecks() []health.Check {
	checks := append(b.devices.Active(),
		health.Check{Part: "settings", Run: func(context.Context) []health.Finding { return b.settingsFindings() }},
		health.Check{Part: "power", Run: func(context.Context) []health.Finding { return append(b.panel.Findings(), b.power.Check()...) }},
		health.Check{Part: "input", Run: func(context.Context) []health.Finding { return b.input.Findings() }},
		health.Check{Part: "restart", Run: func(context.Context) []health.Finding { return b.restarts.Findings() }},
	)
	if b.camera.Source != nil {
		checks = append(checks, health.One("camera", b.camera.Try))
	}
	if b.vision != nil {
		checks = append(checks, doctor.VisionServer(b.vision))
	}
	return slices.Concat(checks, hosted.NodeChecks(b.config.Hosted), b.providers.hosted.Checks())
}

func checkConfigFile(path string) []health.Finding {
	_, report := readConfig(path)
	return doctor.Config(path, report.Warnings, report.Err())
}
