package bridge

import (
	"cmp"
	"encoding/json"

	"comstar/audio"
	"comstar/display"
	"comstar/internal/build"
	"comstar/internal/platform/footprint"
)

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
	Vision   *visionStatus      `json:"vision,omitempty"`
	Pins     *partStatus        `json:"pins,omitempty"`
	Runtime  footprint.Runtime  `json:"runtime"`
}

type linkStatus struct {
	State   string `json:"state"` // unpaired, offline or online
	Room    string `json:"room,omitempty"`
	Problem string `json:"problem,omitempty"`
	Advice  string `json:"advice,omitempty"` // what someone has to do
}

type partStatus struct {
	OK      bool   `json:"ok"`
	Problem string `json:"problem,omitempty"`
}

func (b *bridge) Status() json.RawMessage {
	scene, sound := b.scene(), b.audio.Status()
	state := map[display.Link]string{display.Unpaired: "unpaired", display.Offline: "offline", display.Online: "online"}[scene.Link]
	s := status{
		OK: true, Version: build.Version, Sleeping: scene.Asleep, Mode: scene.Mode, Alert: scene.Alert, Notice: scene.Notice,
		Speaker: sound.Speaker, Mic: sound.Mic, Screen: b.screen.Status(), Runtime: footprint.Read(),
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	s.Link = linkStatus{State: state, Room: scene.Room, Problem: cmp.Or(b.link.problem, b.link.ticket.problem), Advice: b.advice()}
	s.Vision, s.WakeWord = b.visionStatus(), b.wordStatus(sound.Mic)
	if len(b.config.Pins.names()) > 0 {
		s.Pins = &partStatus{OK: b.pinFault == "", Problem: b.pinFault}
	}
	data, _ := json.Marshal(s)
	return data
}
