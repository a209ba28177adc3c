//go:build !windows

package card

import (
	"os"
	"os/exec"
)

// HideTyping stops a terminal from echoing until restore is called. It fails if in is not one.
func HideTyping(in *os.File) (restore func(), _ error) {
	stty := func(mode string) error {
		command := exec.Command("stty", mode) //nolint:noctx // echo must come back after an interrupt too
		command.Stdin = in
		return command.Run()
	}
	return func() { _ = stty("echo") }, stty("-echo")
}
