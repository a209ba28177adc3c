package bridge

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"comstar/display"
	"comstar/internal/build"
	"comstar/internal/mcp/hosted"
	"comstar/internal/platform/doctor"
	"comstar/internal/platform/machine"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/link"
	"comstar/internal/terminal/room"
)

const (
	maxDoctors = 4 // at once
	// The state is compared with the last at each change to the room, but no more often than changeGap,
	// and every lookEvery for the parts that tell nobody of theirs.
	changeGap = 250 * time.Millisecond
	lookEvery = 2 * time.Second
)

// state serves terminal.StateRoute.
func (b *bridge) state(context.Context, terminal.None) (terminal.State, error) {
	state := b.knownState(b.room.Snapshot())
	state.Screen = b.screen.Describe()
	if b.audio.Status().Speaker.OK { // or else asking would try to open one
		if level, err := b.speaker.Volume(); err == nil {
			state.Volume = &level
		}
	}
	return state, nil
}

// knownState lacks the volume, which a device would be asked for, and the screen, whose frames are too many to tell of.
func (b *bridge) knownState(now room.State) terminal.State {
	state := terminal.State{Mode: string(cmp.Or(now.Mode, display.Clock)), Sleeping: now.Asleep, Announces: true}
	state.Parts = append(b.parts(), b.providers.hosted.Known()...)
	state.Timers = b.timers.ListTimers()
	if media := b.player.Media(); media.State != terminal.MediaStopped {
		state.Media = &media
	}
	return state
}

// noteChanges tells the hub of each change to the state, so that it need not poll. Time passing is no change.
func (b *bridge) noteChanges(ctx context.Context) {
	var last terminal.State
	for {
		now, changed := b.room.Subscribe()
		state := b.knownState(now)
		state.Volume = now.Volume
		for i := range state.Timers {
			state.Timers[i].Left, state.Timers[i].Due = 0, ""
		}
		if state.Media != nil {
			state.Media.Seconds = 0
		}
		if !reflect.DeepEqual(state, last) {
			last = state
			b.room.Events.NoteChange()
		}
		if !wakeup.Sleep(ctx, changeGap) {
			return
		}
		select {
		case <-changed:
		case <-time.After(machine.Idle(lookEvery)):
		case <-ctx.Done():
		}
	}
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
	return b.runChecks(ctx, func(health.Check) bool { return true })
}

// recheck serves terminal.RecheckRoute.
func (b *bridge) recheck(ctx context.Context, asked terminal.Recheck) (terminal.DoctorReport, error) {
	return b.runChecks(ctx, func(c health.Check) bool {
		named := slices.ContainsFunc(asked.Parts, func(part string) bool { return part == c.Part || slices.Contains(c.Also, part) })
		return c.Routine || (named && c.Part != terminal.CameraPart)
	})
}

func (b *bridge) runChecks(ctx context.Context, wanted func(health.Check) bool) (terminal.DoctorReport, error) {
	defer b.doctors.Add(-1)
	if b.doctors.Add(1) > maxDoctors {
		return terminal.DoctorReport{}, errors.New("four doctors are checking it already; try again shortly")
	}
	checks := slices.Concat([]health.Check{
		health.One("link", b.link.Check),
		{Part: "config", Run: func(context.Context) []health.Finding { return checkConfigFile(b.configFile) }},
		doctor.Folder(b.data, link.IdentityFile, link.TicketFile, link.CodeFile),
		health.One("clock", func(context.Context) health.Finding { return b.room.Snapshot().Clock.Finding() }),
		{Part: "update", Also: []string{"system"}, Run: b.updates.Findings},
	}, b.partChecks(), b.services.DeviceChecks())
	checks = slices.DeleteFunc(checks, func(c health.Check) bool { return !wanted(c) })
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
		checks = append(checks, health.One(terminal.CameraPart, b.camera.Try))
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
