package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// A ServerEvent is one block of an event stream.
type ServerEvent struct {
	// Fields are its lines but the data, as they came.
	Fields []byte
	Data   []byte
}

// Field is the value of the last line with this name.
func (e ServerEvent) Field(name string) (value string) {
	for line := range bytes.Lines(e.Fields) {
		if rest, ok := bytes.CutPrefix(line, []byte(name+":")); ok {
			value = string(bytes.TrimSpace(rest))
		}
	}
	return value
}

// Bytes is the event as a stream carries it.
func (e ServerEvent) Bytes() []byte {
	block := append(make([]byte, 0, len(e.Fields)+len(e.Data)+16), e.Fields...)
	for line := range bytes.SplitSeq(e.Data, []byte("\n")) {
		if e.Data != nil {
			block = append(append(append(block, "data: "...), line...), '\n')
		}
	}
	return append(block, '\n')
}

// Events calls each for every block of an event stream, comments included. One may be up to MaxResult.
func Events(stream io.Reader, each func(ServerEvent) error) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, MaxResult)
	var event ServerEvent
	for lines.Scan() {
		line := lines.Bytes()
		part, isData := bytes.CutPrefix(line, []byte("data:"))
		switch {
		case len(event.Fields)+len(event.Data)+len(line) > MaxResult:
			return ErrTooLarge
		case isData && event.Data == nil:
			event.Data = append([]byte{}, bytes.TrimSpace(part)...)
		case isData:
			event.Data = append(append(event.Data, '\n'), bytes.TrimSpace(part)...)
		case len(line) > 0:
			event.Fields = append(append(event.Fields, line...), '\n')
		case event.Fields != nil || event.Data != nil:
			if err := each(event); err != nil {
				return err
			}
			event = ServerEvent{}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return ErrTooLarge
	}
	return lines.Err()
}
