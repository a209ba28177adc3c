// Package health is how every check reports: on a terminal, in `doctor` and in the console.
package health

import "time"

// A State is a check's verdict.
type State string

// The states. Only Failed makes `doctor` fail.
const (
	OK      State = "ok"
	Off     State = "off" // not in use, by choice
	Warning State = "warning"
	Failed  State = "failed"
)

// A Finding is what one check found. Through bridge.Doctor, its fields are promised to other programs.
type Finding struct {
	Room   string `json:"room,omitempty"` // set by the hub, for a terminal's
	Part   string `json:"part"`
	State  State  `json:"state"`
	Detail string `json:"detail,omitempty"`
	Fix    string `json:"fix,omitempty"` // what to do about a warning or failure
	Log    string `json:"log,omitempty"` // lines that bear on it, oldest first
	// Since is when the hub first saw this warning or failure.
	Since time.Time `json:"since,omitzero"`
}

// Bad reports whether the state wants a person.
func (s State) Bad() bool { return s == Warning || s == Failed }
