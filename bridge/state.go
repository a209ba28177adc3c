package bridge

import (
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"

	"comstar/audio"
	"comstar/control"
	"comstar/display"
	"comstar/internal/jsonfile"
	"comstar/internal/service"
	"comstar/internal/terminal"
	"comstar/internal/update"
	"comstar/internal/wakeup"
)

// bridge is the terminal's one state. It satisfies control.Terminal.
type bridge struct {
	data      string
	config    config
	log       *slog.Logger
	audio     *audio.System
	screen    *display.Screen
	providers providers
	services  *service.Runtime
	updates   *update.Receiver

	configFile   string
	screenOff    bool
	power        *powerWatch
	recent       *recentLog
	examinations atomic.Int32 // under way

	changed, alertStarted wakeup.Signal
	// The devices have locks of their own, so that a stuck one holds up nothing else.
	speakerMu, micMu, screenMu, diskMu sync.Mutex

	mu       sync.Mutex
	settings settings
	identity identity
	asleep   bool
	link     linkState
	clock    hubClock
	sight    sight
	alerts   alerts
	shown    shown
	hearing  hearing
	events   eventQueue
	pinFault string
}

// update changes the state and returns once the screen, if there is one, shows it.
func (b *bridge) update(change func()) {
	b.mu.Lock()
	wasAsleep := b.asleep
	change()
	if b.asleep && !wasAsleep {
		b.events.add(terminal.Event{Type: terminal.Slept})
	} else if wasAsleep && !b.asleep {
		b.events.add(terminal.Event{Type: terminal.Woke})
	}
	b.stopIfDeaf()
	b.mu.Unlock()
	b.changed.Raise()
	_ = b.redraw()
}

// remember is update for what survives a restart. The change holds even if the disk refuses it.
func (b *bridge) remember(change func(*settings)) {
	b.diskMu.Lock()
	defer b.diskMu.Unlock()
	var before, after settings
	b.update(func() {
		before = b.settings
		change(&b.settings)
		after = b.settings
	})
	if before == after {
		return
	}
	if err := jsonfile.Save(filepath.Join(b.data, settingsFile), after); err != nil {
		b.log.Warn("a setting will not survive a restart; check the disk", "why", err)
	}
}

func (b *bridge) Asleep() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.asleep
}

func (b *bridge) SetAsleep(asleep bool) { b.update(func() { b.asleep = asleep }) }

func (b *bridge) Volume() (control.Volume, error) {
	v, err := b.audio.Volume()
	return control.Volume{Percent: v.Percent, Muted: v.Muted, Sink: b.audio.Status().Speaker.Name}, err
}

func (b *bridge) ChangeVolume(change func(control.Volume) control.Volume) (control.Volume, error) {
	b.speakerMu.Lock()
	defer b.speakerMu.Unlock()
	before, err := b.Volume()
	if err != nil {
		return before, err
	}
	wanted := change(before)
	after := volume{Percent: min(max(wanted.Percent, 0), 100), Muted: wanted.Muted}
	if err := b.audio.SetVolume(audio.Volume(after)); err != nil {
		return before, err
	}
	b.screen.FlashVolume(after.Percent, after.Muted)
	b.remember(func(s *settings) {
		if s.Volume == nil || *s.Volume != after {
			s.Volume = &after
		}
	})
	return control.Volume{Percent: after.Percent, Muted: after.Muted, Sink: before.Sink}, nil
}

func (b *bridge) adjustVolume(delta int) (control.Volume, error) {
	return b.ChangeVolume(func(v control.Volume) control.Volume { return control.Volume{Percent: v.Percent + delta} })
}

func (b *bridge) Mic() control.Mic {
	b.mu.Lock()
	defer b.mu.Unlock()
	return control.Mic{Muted: b.settings.MicMuted, DeviceOK: b.audio.Status().Mic.OK, LastWakeAgoMs: b.hearing.lastWakeAgoMs()}
}

// MuteMic never says muted while the microphone is open.
func (b *bridge) MuteMic(muted bool) {
	b.micMu.Lock()
	defer b.micMu.Unlock()
	if muted {
		b.audio.SetMicMuted(true)
	}
	b.remember(func(s *settings) { s.MicMuted = muted })
	if !muted {
		b.audio.SetMicMuted(false)
	}
}
