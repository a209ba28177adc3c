package bridge

import "golang.org/x/sys/unix"

// systemClockSynced reports whether NTP has set the clock since boot.
func systemClockSynced() bool {
	state, err := unix.Adjtimex(&unix.Timex{})
	return err == nil && state != unix.TIME_ERROR
}
