package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"golang.org/x/sys/unix"
)

// settle gives back what only start-up needed: its garbage, and the pages of
// this program's file, most of which a terminal never runs again. The kernel
// maps those that it does run back in from its cache.
func settle() {
	debug.FreeOSMemory()
	self, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	var ours bool
	for line := range strings.Lines(string(mappings)) {
		var from, to uintptr
		var access string
		if n, _ := fmt.Sscanf(line, "%x-%x %s", &from, &to, &access); n == 3 {
			start, end, ours = from, to, !strings.Contains(access, "w") && strings.HasSuffix(line, " "+self+"\n")
		} else if ours && strings.Join(strings.Fields(line), " ") == "Anonymous: 0 kB" { // the loader changed none of it
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
