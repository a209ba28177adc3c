// Package boot tells one boot of the system from the next, and how long it has lasted.
package boot

import (
	"io/fs"
	"strings"
	"time"
)

// ID names the system's present boot. It is empty if root has no /proc.
func ID(root fs.FS) string {
	id, _ := fs.ReadFile(root, "proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

// Uptime outlasts a restart of the program, and no one sets it. It is zero if root has no /proc.
func Uptime(root fs.FS) time.Duration {
	text, _ := fs.ReadFile(root, "proc/uptime")
	seconds, _, _ := strings.Cut(string(text), " ")
	uptime, _ := time.ParseDuration(seconds + "s")
	return uptime
}
