//go:build !linux

package sandbox

import (
	"net"
	"os/exec"
	"runtime"
)

// Check says how far this system can confine a process.
func Check() Support {
	return Support{
		Gap: runtime.GOOS + " has no Landlock", Fix: "run comstar on Linux, or reach a server that you do not trust as a remote one",
	}
}

// Start is cmd.Start.
func (r *Rules) Start(cmd *exec.Cmd) error { return cmd.Start() }

// RefuseConfined returns the listener, since no process is confined.
func RefuseConfined(listener *net.UnixListener) net.Listener { return listener }
