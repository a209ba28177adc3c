package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// A panel simulates a touchscreen, with a pipe that carries evdev's records.
type panel struct {
	pipe   *os.File
	config string // the bridge.yaml that names it
}

func newPanel(dir string) (*panel, error) {
	path, config := filepath.Join(dir, "touch"), filepath.Join(dir, "bridge.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, "input: {touch: %q, x_range: [0, 100], y_range: [0, 100]}", path), 0o600); err != nil {
		return nil, err
	}
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, fmt.Errorf("make the simulated touchscreen %s: %w", path, err)
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	return &panel{pipe, config}, err
}

// tap takes percentages of the screen, from its top left.
func (p *panel) tap(x, y int32) error {
	const key, absolute, axisX, axisY, touch = 1, 3, 0, 1, 330
	return binary.Write(p.pipe, binary.NativeEndian, []struct {
		Time       syscall.Timeval
		Type, Code uint16
		Value      int32
	}{
		{Type: absolute, Code: axisX, Value: x}, {Type: absolute, Code: axisY, Value: y}, {Type: key, Code: touch, Value: 1}, {},
		{Type: key, Code: touch}, {},
	})
}

// close takes a nil panel too.
func (p *panel) close() {
	if p != nil {
		_ = p.pipe.Close()
	}
}
