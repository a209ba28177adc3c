package bridge

import (
	"log/slog"
	"sync"
	"sync/atomic"

	"comstar/audio"
	"comstar/control"
	"comstar/display"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/terminal"
	"comstar/internal/service"
	"comstar/internal/terminal/update"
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

	settingsHealth settingsHealth
}

// locked runs step with mu held, and releases it even if step panics.
func (b *bridge) locked(step func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	step()
}

// update changes the state and returns once the screen, if there is one, shows it.
func (b *bridge) update(change func()) {
	b.locked(func() {
		wasAsleep := b.asleep
		change()
		if b.asleep && !wasAsleep {
			b.events.add(terminal.Event{Type: terminal.Slept})
		} else if wasAsleep && !b.asleep {
			b.events.add(terminal.Event{Type: terminal.Woke})
		}
		b.stopIfDeaf()
	})
	b.changed.Raise()
	_ = b.redraw()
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
	err = b.remember(func(s *settings) {
		if s.Volume == nil || *s.Volume != after {
			s.Volume = &after
		}
	})
	return control.Volume{Percent: after.Percent, Muted: after.Muted, Sink: before.Sink}, err
}

func (b *bridge) adjustVolume(delta int) (control.Volume, error) {
	return b.ChangeVolume(func(v control.Volume) control.Volume { return control.Volume{Percent: v.Percent + delta} })
}

func (b *bridge) Mic() control.Mic {
	b.mu.Lock()
	defer b.mu.Unlock()
	return control.Mic{Muted: b.settings.MicMuted, DeviceOK: b.audio.Status().Mic.OK, LastWakeAgoMs: b.hearing.lastWakeAgoMs()}
}

// MuteMic is SetMicMuted for a caller with nobody to tell of a failure, which is logged.
func (b *bridge) MuteMic(muted bool) { _ = b.SetMicMuted(muted) }

// SetMicMuted never says muted while the microphone is open. Its error is that of remember.
func (b *bridge) SetMicMuted(muted bool) error {
	b.micMu.Lock()
	defer b.micMu.Unlock()
	if muted {
		b.audio.SetMicMuted(true)
	}
	b.locked(func() { b.settingsHealth.damaged = false })
	err := b.remember(func(s *settings) { s.MicMuted = muted })
	if !muted {
		b.audio.SetMicMuted(false)
	}
	return err
}
