package doctor

import "golang.org/x/sys/unix"

// ClockSynced reports whether NTP has set the clock since boot. `make year` replaces it.
var ClockSynced = func() bool {
	state, err := unix.Adjtimex(&unix.Timex{})
	return err == nil && state != unix.TIME_ERROR
}
