package rpc

import "unicode/utf8"

// A Shape is what decides how much memory a JSON text takes once it is decoded.
type Shape struct {
	Values  int // an empty list or object counts twice
	Objects int
	Depth   int
	// Escaped is the text's length as json.Marshal would write it, at most.
	Escaped int
}

// Measure reads a text's shape without decoding it. The text need not be valid.
func Measure(text []byte) Shape {
	shape := Shape{Values: 1, Escaped: len(text)}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			length, growth := measureString(text[i+1:])
			shape.Escaped += growth
			i += length + 1
		case '{':
			shape.Objects++
			fallthrough
		case '[':
			depth++
			shape.Depth = max(shape.Depth, depth)
			shape.Values++
		case '}', ']':
			depth--
		case ',':
			shape.Values++
		}
	}
	return shape
}

// measureString finds a string's closing quote, and how many bytes escaping would add before it.
func measureString(text []byte) (length, growth int) {
	const escape = len(`\u003c`)
	for length < len(text) {
		size := 1
		switch c := text[length]; {
		case c == '"':
			return length, growth
		case c == '\\':
			size = 2
		case c == '<', c == '>', c == '&':
			growth += escape - size
		case c >= utf8.RuneSelf:
			var r rune
			r, size = utf8.DecodeRune(text[length:])
			if r == utf8.RuneError || r == '\u2028' || r == '\u2029' {
				growth += escape - size
			}
		}
		length += size
	}
	return length, growth
}

// Weight estimates the memory that a text of this shape takes, decoded and held this many times.
func (s Shape) Weight(copies int) int { return copies*s.Escaped + 64*s.Values + 320*s.Objects }
