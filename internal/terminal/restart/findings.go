package restart

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"comstar/internal/protocol/health"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// repeated is how many unplanned restarts in a week are a warning, however long ago the last was.
	repeated = 3
)

// An aged restart knows how long ago it was. If it was never dated, that is only the least it can be.
type aged struct {
	restart
	ago   time.Duration
	exact bool
}

// ages puts the newest first. Now is zero if the time is not known.
func ages(restarts []restart, boot string, uptime time.Duration, now time.Time) (all []aged) {
	var ago time.Duration
	for _, r := range slices.Backward(restarts) {
		exact := true
		switch {
		case r.Boot == boot:
			ago = uptime - r.Uptime
		case !r.At.IsZero() && !now.IsZero():
			ago = max(uptime, now.Sub(r.At))
		default:
			ago, exact = max(ago, uptime), false
		}
		all = append(all, aged{r, ago, exact})
	}
	return all
}

// findings reports the last restart. If that was planned, an unplanned one of the past week follows it.
func findings(all []aged) []health.Finding {
	if len(all) == 0 {
		return nil
	}
	latest := all[0].finding("restart")
	unplanned := slices.DeleteFunc(slices.Clone(all), func(r aged) bool { return r.Cause.planned() || r.ago >= week })
	if len(unplanned) == 0 {
		return []health.Finding{latest}
	}
	trouble := unplanned[0]
	found := []health.Finding{latest}
	if all[0].Cause.planned() {
		found[0].Log = "" // one set of lines is enough
		found = append(found, trouble.finding("earlier restart"))
	}
	shown := &found[len(found)-1]
	if len(unplanned) >= repeated {
		shown.Detail += fmt.Sprintf("; %d of the last %d restarts were unplanned", countUnplanned(all), len(all))
	}
	if len(unplanned) >= repeated || trouble.recent() {
		shown.State, shown.Fix = health.Warning, trouble.fix()
	}
	return found
}

func countUnplanned(all []aged) (count int) {
	for _, r := range all {
		if !r.Cause.planned() {
			count++
		}
	}
	return count
}

// recent is brief for what may have been someone pulling the plug, which is how a terminal is switched off.
func (r aged) recent() bool {
	if r.Cause == power || r.Cause == unknown {
		return r.ago < time.Hour
	}
	return r.ago < day
}

func (r aged) finding(part string) health.Finding {
	what, when := "the bridge", span(r.ago)
	if r.System {
		what = "the system"
	}
	if !r.exact {
		when = "at least " + when
	}
	found := health.Good(part, "%s, %s ago: %s", what, when, r.Why)
	if r.ago < week {
		found.Log = strings.Join(r.Lines, "\n")
	}
	return found
}

func (r aged) fix() string {
	switch r.Cause {
	case power, unknown:
		return "unless it was unplugged, check its power supply and cable"
	case memory:
		return "host fewer servers on it, or use a board with more memory"
	case failed:
		return "fix what that error names, if it comes back"
	case killed:
		return "unless someone meant that, look in the system's log with `journalctl`"
	}
	if r.System {
		return "if it happens again, try another power supply and card, and report it with these lines"
	}
	return "please report this bug, with these lines"
}

func span(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", max(0, d/time.Second))
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%d h", d/time.Hour)
	}
	return fmt.Sprintf("%d days", d/day)
}
