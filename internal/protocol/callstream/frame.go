// Package callstream carries small calls to a terminal on streams that are kept open, since an HTTP exchange
// costs more than most tools do. A stream starts as an HTTP request, which gets no HTTP answer. From then on
// it holds one JSON-RPC request and its response at a time, each after its length in four bytes, big-endian.
// Closing the stream cancels the call.
package callstream

import (
	"encoding/binary"
	"io"
)

const (
	// Path is where a stream starts.
	Path = "/v1/calls"
	// MaxRequest is so small that a request needs no room in the terminal's budget. Larger ones go by HTTP.
	MaxRequest = 1 << 10

	lengthSize = 4
	// maxJoined is the longest message that is copied, so that it leaves in one write with its length.
	maxJoined = 4 << 10
)

// writeFrame reports whether it wrote anything.
func writeFrame(to io.Writer, message []byte) (began bool, _ error) {
	start := message[:min(len(message), maxJoined)]
	frame := binary.BigEndian.AppendUint32(make([]byte, 0, lengthSize+len(start)), uint32(len(message)))
	n, err := to.Write(append(frame, start...))
	if err == nil && len(message) > len(start) {
		_, err = to.Write(message[len(start):])
	}
	return n > 0, err
}

func readLength(from io.Reader) (uint32, error) {
	var length [lengthSize]byte
	_, err := io.ReadFull(from, length[:])
	return binary.BigEndian.Uint32(length[:]), err
}
