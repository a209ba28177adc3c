package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"

	"comstar/internal/platform/budget"
)

// maxFields bounds an event's lines other than its data.
const maxFields = 64 << 10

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

// Push sends the event at once, as a stream carries it.
func (e ServerEvent) Push(w http.ResponseWriter) error {
	renewDeadline(w)
	_, _ = w.Write(e.Fields) // after an error the later writes fail too
	if e.Data != nil {
		for line := range bytes.SplitSeq(e.Data, []byte("\n")) {
			_, _ = io.WriteString(w, "data: ")
			_, _ = w.Write(line)
			_, _ = io.WriteString(w, "\n")
		}
	}
	return endEvent(w, "\n")
}

// Events calls each for every block of an event stream, comments included. One may be up to MaxResult.
// A block is charged to its request's budget until each returns nil. A notification that finds no room is skipped.
func Events(response *http.Response, each func(ServerEvent) error) error {
	reader := eventReader{lines: bufio.NewReader(response.Body), data: budget.NewBuffer(contextOf(response), MaxResult)}
	defer reader.data.Discard()
	for {
		event, hold, err := reader.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return SizeError(err)
		}
		if err := each(event); err != nil {
			return err
		}
		hold.Release()
	}
}

// An eventReader gathers an event's data in one buffer, so that a large one is in memory once.
type eventReader struct {
	lines *bufio.Reader
	data  *budget.Buffer

	fields   []byte
	hasData  bool
	skipping bool // the rest of this event's data
}

func (r *eventReader) next() (ServerEvent, *budget.Hold, error) {
	r.fields, r.hasData, r.skipping = nil, false, false
	for {
		part, more, err := r.lines.ReadLine()
		if err != nil {
			return ServerEvent{}, nil, err
		}
		value, isData := bytes.CutPrefix(part, []byte("data:"))
		switch {
		case isData:
			err = r.readData(bytes.TrimLeft(value, " \t"), more)
		case len(part) > 0:
			err = r.readLine(part, more, r.addField)
			r.fields = append(r.fields, '\n')
		case r.fields != nil || r.hasData:
			data, hold := r.data.Take()
			if r.hasData && data == nil {
				data = []byte{}
			}
			return ServerEvent{Fields: r.fields, Data: data}, hold, nil
		}
		if err != nil {
			return ServerEvent{}, nil, err
		}
	}
}

func (r *eventReader) readData(part []byte, more bool) error {
	if r.hasData {
		if err := r.addData([]byte("\n")); err != nil {
			return err
		}
	}
	r.hasData = true
	return r.readLine(part, more, r.addData)
}

// readLine gives add the first part of a line, and then the others.
func (r *eventReader) readLine(part []byte, more bool, add func([]byte) error) error {
	err := add(part)
	for err == nil && more {
		part, more, err = r.lines.ReadLine()
		if err == nil {
			err = add(part)
		}
	}
	return err
}

func (r *eventReader) addField(part []byte) error {
	if len(r.fields)+len(part) > maxFields {
		return ErrTooLarge
	}
	r.fields = append(r.fields, part...)
	return nil
}

func (r *eventReader) addData(part []byte) error {
	if r.skipping {
		return nil
	}
	_, err := r.data.Write(part)
	if errors.Is(err, budget.ErrFull) && startsAsNotification(r.data.Bytes()) {
		r.data.Discard()
		r.skipping = true
		return nil
	}
	return err
}

// startsAsNotification judges a message by its first bytes, where servers put the method.
func startsAsNotification(start []byte) bool {
	start = start[:min(len(start), 128)]
	return !bytes.Contains(start, []byte(`"result"`)) &&
		(bytes.Contains(start, []byte(`"notifications/`)) || bytes.Contains(start, []byte(`"params"`)))
}
