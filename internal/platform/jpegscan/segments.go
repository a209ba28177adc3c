package jpegscan

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// Segments gives the marker and content of each segment before the first scan. It stops at anything irregular.
func Segments(jpeg []byte) iter.Seq2[byte, []byte] {
	const first, restart, scan, fill = 0xc0, 0xd0, 0xda, 0xff
	return func(yield func(byte, []byte) bool) {
		rest, isJPEG := bytes.CutPrefix(jpeg, []byte("\xff\xd8"))
		for isJPEG && len(rest) >= 4 && rest[0] == fill {
			marker, end := rest[1], 2+int(binary.BigEndian.Uint16(rest[2:]))
			if marker == fill {
				rest = rest[1:]
				continue
			}
			if marker < first || marker >= restart && marker <= scan || end < 4 || end > len(rest) || !yield(marker, rest[4:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}
