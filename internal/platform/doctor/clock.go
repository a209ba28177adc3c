package doctor

import (
	"time"

	"comstar/internal/protocol/health"
)

// ClockFix is the advice for any wrong system clock.
const ClockFix = "let the machine reach a time server, and run `timedatectl set-ntp true`"

// Clock judges a system clock by itself.
func Clock(now time.Time, synced bool) health.Finding {
	shown := now.Format("2006-01-02 15:04:05 MST")
	switch {
	case now.Year() < 2026:
		return health.Fail("clock", shown+" is before this program was written", ClockFix)
	case !synced:
		return health.Warn("clock", shown+", and no time server has set it", ClockFix)
	}
	return health.Good("clock", "%s", shown)
}
