package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"comstar/audio"
	"comstar/control"
	"comstar/display"
	"comstar/internal/build"
	"comstar/internal/platform/footprint"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/camera"
	"comstar/internal/terminal/listen"
)

// These methods make the bridge a control.Terminal.

func (b *bridge) Asleep() bool                 { return b.room.Asleep() }
func (b *bridge) SetAsleep(asleep bool)        { b.room.SetAsleep(asleep) }
func (b *bridge) Mic() control.Mic             { return control.Mic(b.listener.Mic()) }
func (b *bridge) MuteMic(muted bool)           { _ = b.room.SetMicMuted(muted) } // a failure is logged
func (b *bridge) SetMicMuted(muted bool) error { return b.room.SetMicMuted(muted) }
func (b *bridge) WritePNG(w io.Writer) error   { return b.display.WritePNG(w) }

func (b *bridge) Volume() (control.Volume, error) {
	level, err := b.speaker.Volume()
	return b.withSink(level), err
}

func (b *bridge) ChangeVolume(change func(control.Volume) control.Volume) (control.Volume, error) {
	level, err := b.speaker.ChangeVolume(func(old terminal.Level) terminal.Level {
		wanted := change(b.withSink(old))
		return terminal.Level{Percent: wanted.Percent, Muted: wanted.Muted}
	})
	return b.withSink(level), err
}

func (b *bridge) withSink(level terminal.Level) control.Volume {
	return control.Volume{Percent: level.Percent, Muted: level.Muted, Sink: b.audio.Status().Speaker.Name}
}

// Examine serves /control/doctor.
func (b *bridge) Examine(ctx context.Context) (json.RawMessage, error) {
	report, err := b.doctor(ctx, terminal.None{})
	if err != nil {
		return nil, err
	}
	return json.Marshal(report)
}

// status is what /control/status answers.
type status struct {
	OK       bool               `json:"ok"`
	Version  string             `json:"version"`
	Link     linkStatus         `json:"link"`
	Sleeping bool               `json:"sleeping"`
	Mode     display.Mode       `json:"mode"`
	Alert    string             `json:"alert,omitempty"`
	Notice   string             `json:"notice,omitempty"`
	Speaker  audio.DeviceStatus `json:"speaker"`
	Mic      audio.DeviceStatus `json:"mic"`
	WakeWord partStatus         `json:"wake_word"`
	Screen   display.Status     `json:"screen"`
	Vision   *camera.Status     `json:"vision,omitempty"`
	Pins     *partStatus        `json:"pins,omitempty"`
	Runtime  footprint.Runtime  `json:"runtime"`
}

type linkStatus struct {
	State   string `json:"state"` // unpaired, offline or online
	Room    string `json:"room,omitempty"`
	Code    string `json:"code,omitempty"` // for `comstar approve`
	Problem string `json:"problem,omitempty"`
	Advice  string `json:"advice,omitempty"` // what someone has to do
}

type partStatus struct {
	OK      bool   `json:"ok"`
	Problem string `json:"problem,omitempty"`
}

func statusOf(err error) partStatus {
	if err != nil {
		return partStatus{Problem: err.Error()}
	}
	return partStatus{OK: true}
}

func (b *bridge) Status() json.RawMessage {
	scene, sound := b.screen.Scene(), b.audio.Status()
	state := map[display.Link]string{display.Unpaired: "unpaired", display.Offline: "offline", display.Online: "online"}[scene.Link]
	s := status{
		OK: true, Version: build.Version, Sleeping: scene.Asleep, Mode: scene.Mode, Alert: scene.Alert, Notice: scene.Notice,
		Speaker: sound.Speaker, Mic: sound.Mic, Screen: b.display.Status(), Runtime: footprint.Read(),
	}
	link := b.room.Snapshot().Link
	s.Link = linkStatus{State: state, Room: scene.Room, Code: link.Code, Problem: statusOf(link.Problem).Problem, Advice: link.Advice}
	wakeErr := b.listener.WakeState()
	if !sound.Mic.OK && (wakeErr == nil || errors.Is(wakeErr, listen.ErrStarting)) {
		wakeErr = errors.New("microphone: " + sound.Mic.Problem)
	}
	s.Vision, s.WakeWord = b.camera.Status(), statusOf(wakeErr)
	if configured, err := b.panel.Status(); configured {
		s.Pins = new(statusOf(err))
	}
	data, _ := json.Marshal(s)
	return data
}
