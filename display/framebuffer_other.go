//go:build !linux

package display

import "errors"

func findFramebuffer(_, _ string, _ int) (*panel, error) {
	return nil, errors.New("only Linux has a framebuffer; set the display to virtual or off")
}
