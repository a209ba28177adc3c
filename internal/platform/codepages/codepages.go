// Package codepages unmaps the pages of the program and its C libraries that only start-up, or some rare work, has used.
// They stay in the page cache, for the kernel to take when memory is short. Using one again costs a minor fault, and no read.
//
// It is apart from package footprint because it needs cgo, and the hub does not.
package codepages

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const startUp, every = 5 * time.Second, time.Hour

// Shed does so after start-up and then seldom, until ctx ends. It does nothing but on Linux with cgo.
func Shed(ctx context.Context) {
	for wait := startUp; ; wait = every {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
			shed()
		}
	}
}

type span struct{ from, to uintptr }

// unchanged picks, from the text of /proc/PID/smaps, the read-only mappings whose every page is as its file has it.
// Others hold what the loader or a debugger has written, which unmapping would lose.
func unchanged(smaps string) (spans []span) {
	var mapping span
	var readOnlyFile bool
	for line := range strings.Lines(smaps) {
		name, value, _ := strings.Cut(line, " ")
		switch {
		case !strings.HasSuffix(name, ":"):
			var access, offset, device string
			var inode uint64
			_, err := fmt.Sscanf(line, "%x-%x %s %s %s %d", &mapping.from, &mapping.to, &access, &offset, &device, &inode)
			readOnlyFile = err == nil && inode != 0 && (access == "r--p" || access == "r-xp")
		case name == "Anonymous:":
			readOnlyFile = readOnlyFile && strings.TrimSpace(value) == "0 kB"
		case name == "Swap:" && readOnlyFile && strings.TrimSpace(value) == "0 kB": // it follows Anonymous
			spans = append(spans, mapping)
		}
	}
	return spans
}
