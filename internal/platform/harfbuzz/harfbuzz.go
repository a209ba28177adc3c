// Package harfbuzz shapes text with the system's HarfBuzz, which is loaded when the first font is opened.
// A shaper linked into the program would cost every idle terminal over 3 MiB.
package harfbuzz

import (
	"errors"

	"comstar/internal/platform/hint"
)

// Em is the font's size, in the units of a Glyph.
const Em = 4096

// A Glyph is drawn X to the right of the pen and Y above it. The pen then moves right by Advance.
type Glyph struct {
	ID            uint16
	X, Y, Advance int32
}

func missing() error {
	return hint.Add(errors.New("load HarfBuzz: libharfbuzz.so.0 is missing or too old"), "install libharfbuzz0b")
}
