package tunnel

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// An inbox is used by yamux's reading goroutine alone.
type inbox struct {
	message     io.Reader
	header      [ackSize]byte
	frameHeader [frameHeader]byte
	frame       *bytes.Buffer
	unread      []byte // of frame
}

// Read gives out a frame only once all of it has arrived. yamux locks a stream
// while it copies a frame, which would hold that stream's Read past its deadline.
func (w *wire) Read(p []byte) (int, error) {
	if len(w.in.unread) == 0 {
		if err := w.readFrame(); err != nil {
			if errors.Is(err, io.EOF) {
				err = errors.New("the other end closed the connection")
			}
			w.fail(err)
			return 0, err
		}
	}
	n := copy(p, w.in.unread)
	if w.in.unread = w.in.unread[n:]; len(w.in.unread) == 0 {
		release(w.in.frame)
		w.in.frame, w.in.unread = nil, nil
	}
	return n, nil
}

func (w *wire) readFrame() error {
	header := w.in.frameHeader[:]
	if err := w.fill(header); err != nil {
		return err
	}
	size := bodySize(header)
	if size > maxFrame {
		return fmt.Errorf("the other end sent a frame of %d bytes, over the limit of %d", size, maxFrame)
	}
	w.in.frame = newBuffer()
	w.in.frame.Grow(frameHeader + int(size))
	frame := append(w.in.frame.AvailableBuffer(), header...)[:frameHeader+size]
	if err := w.fill(frame[frameHeader:]); err != nil {
		return err
	}
	w.in.unread = frame
	if size >= minPiece {
		w.credit.oppose()
	}
	if size >= minPiece || w.received.Load()-w.reported.Load() >= ackEvery {
		w.acknowledge()
	}
	return nil
}

func (w *wire) fill(p []byte) error {
	for len(p) > 0 {
		n, err := w.readMessage(p)
		if err != nil {
			return err
		}
		p = p[n:]
	}
	return nil
}

func (w *wire) readMessage(p []byte) (int, error) {
	if w.in.message == nil {
		_, message, err := w.ws.Reader(context.Background())
		if err != nil {
			return 0, err
		}
		if _, err := io.ReadFull(message, w.in.header[:]); err != nil {
			return 0, err
		}
		w.credit.acknowledge(binary.BigEndian.Uint64(w.in.header[:]))
		w.in.message = message
	}
	n, err := w.in.message.Read(p)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is the connection's, not the message's
		w.in.message, err = nil, nil
	}
	w.received.Add(uint64(n))
	return n, err
}
