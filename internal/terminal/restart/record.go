// Package restart says why a terminal last restarted, be it the whole system or the bridge alone.
//
// A running bridge keeps a record with the end of its log. The next one to start works out from that record,
// and from what the Go runtime, systemd, the firmware and the card image left, how the last run ended.
package restart

import (
	"slices"
	"time"

	"comstar/internal/platform/jsonfile"
)

const (
	recordFile, recordFormat = "restarts.json", 1
	maxRestarts              = 10
)

// A cause is the kind of a restart. One that a later release adds counts as unplanned.
type cause string

const (
	orderly  cause = "orderly"
	update   cause = "update"
	power    cause = "power"
	watchdog cause = "watchdog"
	panicked cause = "panic"
	memory   cause = "memory"
	killed   cause = "killed"
	failed   cause = "error"
	unknown  cause = "unknown"
)

func (c cause) planned() bool { return c == orderly || c == update }

type record struct {
	jsonfile.Format
	Run      run       `json:"run"`
	Restarts []restart `json:"restarts,omitempty"` // oldest first
}

// A run is one life of the bridge's process. Its durations count from the system's boot.
type run struct {
	Boot     string        `json:"boot"` // the kernel's id for it
	Bridge   string        `json:"bridge"`
	Trial    bool          `json:"trial,omitempty"`
	RAM      string        `json:"ram,omitempty"` // the folder with a fresher copy of the record
	OOMKills int           `json:"oom_kills,omitempty"`
	PaidTo   time.Duration `json:"paid_to,omitempty"` // see spend
	Ended    cause         `json:"ended,omitempty"`
	Error    string        `json:"error,omitempty"`
	Lines    []string      `json:"lines,omitempty"`
}

type restart struct {
	Cause  cause         `json:"cause"`
	System bool          `json:"system,omitempty"` // or else the bridge alone
	Why    string        `json:"why"`
	Boot   string        `json:"boot"`             // the one in which it was noticed
	Uptime time.Duration `json:"uptime,omitempty"` // and how far into that
	At     time.Time     `json:"at,omitzero"`      // zero until the time is known, since a Pi boots with no clock
	Lines  []string      `json:"lines,omitempty"`
}

// add leaves lines only on the restarts that are shown: the last, and the last unplanned one.
func (r *record) add(next restart) {
	const plannedLines = 5
	if next.Cause.planned() {
		next.Lines = last(next.Lines, plannedLines)
	}
	all := slices.Clone(last(r.Restarts, maxRestarts-1))
	for i := range all {
		if all[i].Cause.planned() || !next.Cause.planned() {
			all[i].Lines = nil
		}
	}
	r.Restarts = append(all, next)
}

func last[T any](items []T, count int) []T { return items[max(0, len(items)-count):] }
