//go:build !linux

package display

import (
	"comstar/internal/platform/hint"
)

func findFramebuffer(_, _ string, _ int) (*panel, error) {
	return nil, hint.New("only Linux has a framebuffer", "set the display to virtual or off")
}
