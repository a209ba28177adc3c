package rig

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestASmallDiskFillsAndEmpties(t *testing.T) {
	disk := SmallDisk(t, 1<<20)
	if disk == nil {
		return
	}
	write := func(size int) error { return os.WriteFile(filepath.Join(disk.Dir, "file"), make([]byte, size), 0o600) }
	disk.Fill()
	if err := write(1); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a byte on a full disk: %v", err)
	}
	disk.Leave(64 << 10)
	check(t, write(64<<10))
	if err := write(64<<10 + 1); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a byte more than was left: %v", err)
	}
	disk.Free()
	check(t, write(512<<10))
}
