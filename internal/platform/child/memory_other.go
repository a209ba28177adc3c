//go:build !linux

package child

// LimitMemory does nothing, since only Linux can limit a running process.
func (p *Process) LimitMemory(uint64) error { return nil }
