package bridge

import (
	"cmp"
	"context"
	"io"
	"time"

	"comstar/display"
)

// sleepLight is the share of its brightness that a sleeping screen keeps.
const sleepLight = 0.2

// scene is the state as the screen shows it.
func (b *bridge) scene() display.Scene {
	b.mu.Lock()
	defer b.mu.Unlock()
	scene := display.Scene{
		Mode:         b.settings.Mode,
		Asleep:       b.asleep,
		Link:         display.Unpaired,
		MicMuted:     b.settings.MicMuted,
		SpeakerMuted: b.settings.speakerMuted(),
		Brightness:   cmp.Or(b.settings.Brightness, b.config.Screen.Brightness),
		Notice:       b.screenNotice(),
		Alert:        b.alerts.text(),
		Hour12:       b.config.Screen.Hour12,
	}
	b.sight.show(&scene)
	b.hearing.show(&scene)
	scene.Mode = cmp.Or(scene.Mode, display.Clock)
	if b.shown.card != nil {
		scene.Mode, scene.Card = display.CardMode, b.shown.card
	}
	scene.TimeOffset, scene.Zone, scene.TimeKnown = b.clock.read(b.config.zone)
	if b.quietLocked() {
		scene.Brightness = min(scene.Brightness, b.config.Quiet.Brightness)
	}
	if b.asleep {
		scene.Brightness *= sleepLight
	}
	scene.Brightness = max(scene.Brightness, display.MinBrightness)
	if b.identity.Pairing != nil {
		scene.Room, scene.Link = b.identity.Pairing.Room, display.Offline
	}
	if b.link.online {
		scene.Link = display.Online
	}
	return scene
}

// redraw returns once the present state is on the screen.
func (b *bridge) redraw() error {
	b.screenMu.Lock()
	defer b.screenMu.Unlock()
	return b.screen.Show(b.scene())
}

// keepScreenCurrent catches what changes with no event, such as quiet hours starting.
func (b *bridge) keepScreenCurrent(ctx context.Context) {
	for ctx.Err() == nil {
		b.readNotice()
		b.retireRefusal(time.Now())
		_ = b.redraw()
		select {
		case <-time.After(5 * time.Second):
		case <-ctx.Done():
		}
	}
}

func (b *bridge) setMode(mode display.Mode) error {
	if err := b.redraw(); err != nil {
		return err
	}
	err := b.remember(func(s *settings) { s.Mode = mode })
	b.update(b.shown.drop)
	return cmp.Or(b.redraw(), err)
}

func (b *bridge) WritePNG(w io.Writer) error { return b.screen.WritePNG(w) }

// quiet says whether it is quiet hours. It takes mu.
func (b *bridge) quiet() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.quietLocked()
}

func (b *bridge) quietLocked() bool {
	offset, zone, known := b.clock.read(b.config.zone)
	return known && b.config.Quiet.covers(time.Now().Add(offset).In(cmp.Or(zone, time.Local)))
}
