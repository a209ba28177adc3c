package console

import (
	"fmt"
	"slices"
	"time"

	"comstar/internal/hub/fleet"
	"comstar/internal/hub/routine"
	"comstar/internal/hub/status"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

// A roomCard is one room on the Rooms page.
type roomCard struct {
	*fleet.Status
	Key     string
	Invited bool // it has tickets, and no terminal
	Tickets []fleet.Ticket
	Health  status.Room
	Routine *routine.Status // the next one due
}

// A standing is what the page's filters choose by.
type standing string

const (
	standingWell      standing = "well"
	standingAttention standing = "attention"
	standingOffline   standing = "offline"
	standingInvited   standing = "invited"
)

func (r *roomCard) Standing() standing {
	switch {
	case r.Invited:
		return standingInvited
	case !r.Online:
		return standingOffline
	case r.Health.Parts.State().Bad():
		return standingAttention
	}
	return standingWell
}

// State is nil unless the terminal answers.
func (r *roomCard) State() *terminal.State { return r.Health.Terminal }

// Working is the parts that have no problem.
func (r *roomCard) Working() status.Report {
	return slices.DeleteFunc(slices.Clone(r.Health.Parts), func(f health.Finding) bool {
		return f.State.Bad() || f.Part == "link" || f.Part == "version"
	})
}

func (r *roomCard) Quality() string {
	switch {
	case r.Health.Trip < 100*time.Millisecond:
		return "good"
	case r.Health.Trip < 500*time.Millisecond:
		return "fair"
	}
	return "poor"
}

func (r *roomCard) HasScreen() bool {
	return r.State() != nil && !slices.ContainsFunc(r.State().Parts, func(f health.Finding) bool {
		return f.Part == "screen" && (f.State == health.Failed || f.State == health.Off)
	})
}

// blindRefresh is how often a screen is fetched if its terminal does not count its frames.
const blindRefresh = 5 * time.Second

// Frame changes when the screen's picture does.
func (r *roomCard) Frame() string {
	if screen := r.State().Screen; screen != nil && screen.Frame != 0 {
		return fmt.Sprintf("%d-%d", r.Since.Unix(), screen.Frame)
	}
	return fmt.Sprint(time.Now().Truncate(blindRefresh).Unix())
}

// Silent reports whether nobody could hear the speaker.
func (r *roomCard) Silent() bool {
	return r.State() != nil && r.State().Volume != nil && (r.State().Volume.Muted || r.State().Volume.Percent == 0)
}

type roomTimer struct {
	terminal.Timer
	At time.Time // in the room's zone if it knows the time
}

func (r *roomCard) Timers() (timers []roomTimer) {
	if r.State() == nil {
		return nil
	}
	for _, timer := range r.State().Timers {
		at, err := time.Parse(time.RFC3339, timer.Due)
		if err != nil {
			at = r.Health.Read.Add(time.Duration(timer.Left) * time.Second)
		}
		if timer.State != terminal.StateStopped {
			timers = append(timers, roomTimer{timer, at})
		}
	}
	return timers
}
