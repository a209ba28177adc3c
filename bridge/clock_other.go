//go:build !linux

package bridge

// systemClockSynced trusts a laptop's clock, which has a battery.
func systemClockSynced() bool { return true }
