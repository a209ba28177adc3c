package routine

import (
	"errors"
	"slices"
	"time"

	"comstar/internal/platform/jsonfile"
)

// FileName is the record's, in the hub's data folder.
const FileName = "routines.json"

const (
	format = 1
	// What is kept of each routine.
	keptFirings = 10
	keptSlots   = 100
	keptDetails = 100
)

// An Outcome is one of these, or the tool.Code of a failure.
type Outcome string

// The outcomes that are not codes.
const (
	Running     Outcome = "running"
	OK          Outcome = "ok"
	Muted       Outcome = "muted"       // it was said, and nobody could hear it
	Interrupted Outcome = "interrupted" // by someone in the room
	Missed      Outcome = "missed"
)

// Failed reports whether the outcome is an error code.
func (o Outcome) Failed() bool {
	return !slices.Contains([]Outcome{Running, OK, Muted, Interrupted, Missed}, o)
}

// A record is what keeps a firing from happening twice.
type record struct {
	jsonfile.Format
	// Zones are those that the rooms' terminals last named, since a routine may come due before they link again.
	Zones    map[string]string   `json:"zones,omitempty"`
	Routines map[string]*history `json:"routines"`
}

// A history is one routine's part of the record.
type history struct {
	Trigger string `json:"trigger"`
	// Settled is the time up to which every slot has fired or been recorded as missed.
	Settled time.Time `json:"settled,omitzero"`
	// Spent holds ids, not a latest time, so that a clock that was once far ahead does not silence the routine until then.
	Spent []string `json:"spent,omitempty"`
	// Cooling has, by an event's detail, when it last fired the routine.
	Cooling map[string]time.Time `json:"cooling,omitempty"`
	Firings []*firing            `json:"firings,omitempty"` // oldest first

	running bool
	waiting []event // that came while it ran
}

type firing struct {
	At      time.Time `json:"at"`
	Outcome Outcome   `json:"outcome"`
	Count   int       `json:"count,omitempty"` // of misses in a row, of which At is the latest
	Why     string    `json:"why,omitempty"`

	// problem is a tool's own words, which may repeat its arguments, and so stay off the disk and out of the log.
	problem string
}

func loadRecord(path string) (record, error) {
	r := record{Format: jsonfile.Format{Version: format}}
	if err := jsonfile.Load(path, format, &r); err != nil {
		return record{}, err
	}
	for _, h := range r.Routines {
		if h == nil || slices.Contains(h.Firings, nil) {
			return record{}, jsonfile.Damaged(path, errors.New("an entry is null"))
		}
		for _, f := range h.Firings {
			if f.Outcome == Running {
				f.Outcome, f.Why = "UNKNOWN", "the hub stopped while it ran; it was not run again"
			}
		}
	}
	return r, nil
}

func (h *history) add(f *firing) { h.Firings = lastOf(append(h.Firings, f), keptFirings) }

func (h *history) spend(id string) { h.Spent = lastOf(append(h.Spent, id), keptSlots) }

func (h *history) miss(at time.Time, count int, why string) {
	if n := len(h.Firings); n > 0 && h.Firings[n-1].Outcome == Missed && h.Firings[n-1].Why == why {
		count += h.Firings[n-1].Count
		h.Firings = h.Firings[:n-1]
	}
	h.add(&firing{At: at, Outcome: Missed, Count: count, Why: why})
}

func lastOf[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
