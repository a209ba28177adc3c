// Package wyoming speaks the protocol of Piper, Whisper and openWakeWord servers:
// events over a stream, each a JSON line, then a JSON block, then a payload.
package wyoming

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
)

// The most that one event may hold, in bytes.
const (
	maxLine    = 64 << 10
	maxData    = 1 << 20
	maxPayload = 4 << 20
)

// An Event is one message, in either direction.
type Event struct {
	Type    string
	Data    Data
	Payload []byte
}

// Data holds the members that comstar uses, of all the types of event.
type Data struct {
	Text     string   `json:"text,omitempty"`
	Language string   `json:"language,omitempty"`
	Name     string   `json:"name,omitempty"`
	Names    []string `json:"names,omitempty"`
	Voice    Voice    `json:"voice,omitzero"`
	Rate     int      `json:"rate,omitempty"`
	Width    int      `json:"width,omitempty"` // bytes a sample
	Channels int      `json:"channels,omitempty"`

	Terms []string `json:"transcript_terms,omitempty"` // in transcribe, those that are likely to be said

	// In info, what the server has.
	Wake Programs `json:"wake,omitempty"`
	TTS  Programs `json:"tts,omitempty"`
	ASR  Programs `json:"asr,omitempty"`
}

// A Voice is chosen by name or by language.
type Voice struct {
	Name     string `json:"name,omitempty"`
	Language string `json:"language,omitempty"`
}

// Mono is the data of audio-start and audio-chunk, for 16-bit sound.
func Mono(rate int) Data { return Data{Rate: rate, Width: 2, Channels: 1} }

type header struct {
	Type          string          `json:"type"`
	Data          json.RawMessage `json:"data,omitempty"`
	DataLength    int             `json:"data_length,omitempty"`
	PayloadLength int             `json:"payload_length,omitempty"`
}

// A Conn may have one reader and one writer at a time.
type Conn struct {
	stream  io.ReadWriteCloser
	reader  *bufio.Reader
	release func() bool
}

// Address turns tcp://HOST:PORT, or HOST:PORT, into the latter.
func Address(server string) (string, error) {
	u, err := url.Parse("tcp://" + strings.TrimPrefix(server, "tcp://"))
	if err != nil || u.Hostname() == "" || u.Port() == "" || u.User != nil || len(u.Path) > 1 {
		return "", errors.New("a Wyoming server is written tcp://HOST:PORT")
	}
	return u.Host, nil
}

// Dial connects to a server, written as Address takes it. The connection closes when ctx ends.
func Dial(ctx context.Context, server string) (*Conn, error) {
	address, err := Address(server)
	if err != nil {
		return nil, err
	}
	stream, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return NewConn(ctx, stream), nil
}

// NewConn takes over either end of a stream, and closes it when ctx ends.
func NewConn(ctx context.Context, stream io.ReadWriteCloser) *Conn {
	return &Conn{stream, bufio.NewReaderSize(stream, maxLine), context.AfterFunc(ctx, func() { _ = stream.Close() })}
}

// Close ends any Read or Write in progress.
func (c *Conn) Close() {
	c.release()
	_ = c.stream.Close()
}

// Write sends the events in order.
func (c *Conn) Write(events ...Event) error {
	for _, e := range events {
		data, _ := json.Marshal(e.Data)
		line, _ := json.Marshal(header{Type: e.Type, DataLength: len(data), PayloadLength: len(e.Payload)})
		if _, err := c.stream.Write(slices.Concat(line, []byte{'\n'}, data, e.Payload)); err != nil {
			return fmt.Errorf("send %s: %w", e.Type, err)
		}
	}
	return nil
}

// Read returns the next event. The other end's error event is returned as an error.
func (c *Conn) Read() (Event, error) {
	line, err := c.reader.ReadSlice('\n')
	if err != nil {
		return Event{}, fmt.Errorf("read a Wyoming event: %w", err)
	}
	var h header
	if json.Unmarshal(line, &h) != nil || h.Type == "" {
		return Event{}, errors.New("the server does not speak Wyoming")
	}
	if h.DataLength < 0 || h.DataLength > maxData || h.PayloadLength < 0 || h.PayloadLength > maxPayload {
		return Event{}, fmt.Errorf("a Wyoming event holds at most %d bytes of data and %d of sound", maxData, maxPayload)
	}
	body := make([]byte, h.DataLength+h.PayloadLength)
	if _, err := io.ReadFull(c.reader, body); err != nil {
		return Event{}, fmt.Errorf("read a Wyoming event: %w", err)
	}
	e := Event{Type: h.Type, Payload: body[h.DataLength:]}
	for _, data := range [][]byte{h.Data, body[:h.DataLength]} {
		// An unknown event may use a known member for something else.
		err := json.Unmarshal(data, &e.Data)
		if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); len(data) > 0 && err != nil && !mistyped {
			return Event{}, fmt.Errorf("read a Wyoming event's data: %w", err)
		}
	}
	if e.Type == "error" {
		return Event{}, fmt.Errorf("the server answered %.200q", e.Data.Text)
	}
	return e, nil
}
