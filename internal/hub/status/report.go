package status

import (
	"slices"
	"time"

	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

// A Report is the findings about one thing. Callers share it, and must not change it.
type Report []health.Finding

// State is the worst of the findings'. It is empty if nothing is known.
func (r Report) State() health.State {
	for _, state := range []health.State{health.Failed, health.Warning, health.OK, health.Off} {
		if slices.ContainsFunc(r, func(f health.Finding) bool { return f.State == state }) {
			return state
		}
	}
	return ""
}

// Problems are the failures, and then the warnings.
func (r Report) Problems() (problems Report) {
	for _, state := range []health.State{health.Failed, health.Warning} {
		for _, f := range r {
			if f.State == state {
				problems = append(problems, f)
			}
		}
	}
	return problems
}

// A Room is what the hub last learned of a terminal.
type Room struct {
	Parts    Report          // its link first, which has failed if it is offline or does not answer
	Terminal *terminal.State // nil unless it answers; Parts supersedes its Parts
	Read     time.Time       // when Terminal was read
	Trip     time.Duration   // how long that took
}
