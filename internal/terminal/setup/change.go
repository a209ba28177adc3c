package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"comstar/audio"
	"comstar/internal/platform/hint"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/terminal/listen"
	"comstar/internal/terminal/room"
)

// wakeLimit is how long a wake word's engine has to start.
const wakeLimit = 15 * time.Second

// Change serves terminal.ChangeSettingsRoute.
func (k *Keeper) Change(ctx context.Context, change terminal.SettingsChange) (terminal.SettingsChanged, error) {
	k.changing.Lock()
	defer k.changing.Unlock()
	if fault := k.change(ctx, change); fault != nil {
		k.Log.Warn("the settings stay as they were", "why", fault.Message)
		return terminal.SettingsChanged{Fault: fault}, nil
	}
	return terminal.SettingsChanged{Settings: k.describe()}, nil
}

func (k *Keeper) change(ctx context.Context, change terminal.SettingsChange) *tool.Fault {
	choices, touched, err := k.choose(change)
	if err != nil {
		return fault(tool.InvalidParams, err)
	}
	before := k.Values()
	after, _ := k.resolve(choices) // choose has parsed them
	differing := slices.DeleteFunc(slices.Clone(settings), func(s setting) bool { return s.text(before) == s.text(after) })
	for _, s := range differing {
		if err := k.admit(ctx, s, after); err != nil {
			return fault(tool.DeviceError, fmt.Errorf("%s is unchanged: %w", s.name, err))
		}
	}
	tried, err := k.try(ctx, differing, after)
	if err == nil {
		err = k.store(choices)
	}
	if err != nil {
		for _, s := range tried {
			_ = s.use(k, context.WithoutCancel(ctx), before) // it is as it was, working or not
		}
		return fault(tool.DeviceError, fmt.Errorf("the change was undone: %w", err))
	}
	k.publish(after, "")
	for _, s := range differing {
		k.Log.Info("the hub changed a setting", "name", s.name, "from", s.text(before), "to", s.text(after))
	}
	if before.ZoneName() != after.ZoneName() {
		k.Room.Events.Greet()
	}
	if before.Mic != after.Mic {
		_ = k.Listener.Announce(ctx) // the old one may have been muted by a switch of its own
	}
	if touched[terminal.BrightnessSetting] {
		_ = k.Room.Remember(func(s *room.Settings) { s.Brightness = 0 }) // the room's own findings report a failure
	}
	return nil
}

func fault(code tool.Code, err error) *tool.Fault {
	cause, advice := hint.Split(err)
	return tool.Faultf(code, "%s", cause).WithHint("%s", advice)
}

// choose returns the hub's choices as a change would leave them, and the settings that it names.
func (k *Keeper) choose(change terminal.SettingsChange) (_ choices, touched map[string]bool, _ error) {
	chosen, touched := choices{}, map[string]bool{terminal.BrightnessSetting: change.ResetAll}
	if !change.ResetAll {
		maps.Copy(chosen, k.stored.Chosen)
	}
	for _, name := range change.Reset {
		s, err := named(name)
		if err != nil {
			return nil, nil, err
		}
		delete(chosen, s.name)
		touched[s.name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(change.Set)) {
		s, err := named(name)
		if err != nil {
			return nil, nil, err
		}
		file, wanted := s.text(k.File), k.File
		if text := change.Set[name]; text != file { // which may be one that only the file can give, such as a model's path
			if err := s.take(&wanted, text); err != nil {
				return nil, nil, fmt.Errorf("set %s: %w", s.name, err)
			}
		}
		chosen[s.name], touched[s.name] = choice{Value: s.text(wanted), Over: file}, true
	}
	maps.DeleteFunc(chosen, func(_ string, c choice) bool { return c.Value == c.Over })
	return chosen, touched, nil
}

// admit refuses what is sure to fail before any device is disturbed.
func (k *Keeper) admit(ctx context.Context, s setting, v Values) error {
	device, isDevice := map[string]string{terminal.SpeakerSetting: v.Speaker, terminal.MicSetting: v.Mic}[s.name]
	switch {
	case s.name == terminal.MicSetting && k.Room.Snapshot().MicMuted:
		return hint.New("it is muted, so no other may be opened", "only someone at the terminal can unmute it")
	case !isDevice || k.isHarmlessReset(s, v):
		return ctx.Err()
	}
	if err := audio.Find(k.Backend, s.name, device); err != nil {
		cause, _ := hint.Split(err)
		return hint.New(cause, "`comstar room devices ROOM` lists what is plugged in")
	}
	return ctx.Err()
}

// isHarmlessReset reports whether a part that does not work anyway is going back to the file's value, which then need not work either.
func (k *Keeper) isHarmlessReset(s setting, v Values) bool {
	_, problem := k.part(s.name)
	return problem != "" && s.text(v) == s.text(k.File)
}

// try stops at the first setting that does not work. It returns those that it has disturbed.
func (k *Keeper) try(ctx context.Context, differing []setting, v Values) (tried []setting, _ error) {
	for _, s := range differing {
		if s.use == nil {
			continue
		}
		tried = append(tried, s)
		harmless := k.isHarmlessReset(s, v)
		if err := s.use(k, ctx, v); err != nil && !harmless {
			return tried, fmt.Errorf("%s %q does not work: %w", s.name, s.text(v), err)
		}
	}
	return tried, nil
}

// useSpeaker plays silence, since a device that is stuck still opens and takes its first buffer.
func (k *Keeper) useSpeaker(ctx context.Context, v Values) error {
	if err := k.Audio.UseSpeaker(v.Speaker); err != nil {
		return err
	}
	if _, err := k.Audio.Play(ctx, audio.Sound{Samples: make([]int16, 1600), Rate: 16000}); !errors.Is(err, audio.ErrBusy) {
		return err
	}
	return nil
}

func (k *Keeper) useMic(_ context.Context, v Values) error      { return k.Audio.UseMic(v.Mic) }
func (k *Keeper) useRotation(_ context.Context, v Values) error { return k.Display.Rotate(v.Rotate) }

func (k *Keeper) useWake(ctx context.Context, v Values) error {
	ctx, cancel := context.WithTimeout(ctx, wakeLimit)
	defer cancel()
	k.Listener.ReplaceWake(v.Wake)
	for !v.Wake.IsOff() {
		_, changed := k.Room.Subscribe()
		if err := k.Listener.WakeState(); !errors.Is(err, listen.ErrStarting) {
			return err
		}
		if mic := k.Audio.Status().Mic; !mic.OK && v.Wake.NeedsSound() {
			return hint.Add(fmt.Errorf("it cannot be tried without the microphone (%s)", mic.Cause), "try again once that works")
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return hint.New("its engine did not start in time", "see `comstar logs ROOM`")
		}
	}
	return nil
}
