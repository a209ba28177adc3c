package child

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// LimitMemory makes the child's allocations fail past this many bytes in all. Only Linux enforces it.
func (p *Process) LimitMemory(bytes uint64) error {
	err := unix.Prlimit(p.pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: bytes, Max: bytes}, nil)
	if err != nil && !errors.Is(err, unix.ESRCH) { // an early exit shows in Err
		return fmt.Errorf("limit the memory of %s: %w", p.name, err)
	}
	return nil
}
