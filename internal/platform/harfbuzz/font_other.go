//go:build !linux || !cgo

package harfbuzz

// A Font cannot be opened in this build.
type Font struct{}

func Open(string) (*Font, error)         { return nil, missing() }
func (*Font) Shape([]rune, bool) []Glyph { return nil }
func (*Font) PNG(uint16) []byte          { return nil }
func (*Font) Close()                     {}
