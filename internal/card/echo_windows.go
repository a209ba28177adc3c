package card

import (
	"os"

	"golang.org/x/sys/windows"
)

// HideTyping stops a terminal from echoing until restore is called. It fails if in is not one.
func HideTyping(in *os.File) (restore func(), _ error) {
	console := windows.Handle(in.Fd())
	var mode uint32
	if err := windows.GetConsoleMode(console, &mode); err != nil {
		return nil, err
	}
	return func() { _ = windows.SetConsoleMode(console, mode) }, windows.SetConsoleMode(console, mode&^windows.ENABLE_ECHO_INPUT)
}
