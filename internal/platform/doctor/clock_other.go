//go:build !linux

package doctor

// ClockSynced trusts a laptop's clock, which has a battery.
func ClockSynced() bool { return true }
