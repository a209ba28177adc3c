package tunnel

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
)

const (
	// burst is how much a stream may write after its last read before it counts as bulk.
	burst = 4<<10 - 1
	// turnLimit is how long a stream whose reader has stalled holds up other bulk writers.
	turnLimit = 2 * time.Millisecond
)

// A Link is one live connection between a terminal and its hub. At the
// terminal it is a net.Listener; at the hub, Dial opens its streams.
type Link struct {
	wire     *wire
	session  *yamux.Session
	instance string
}

type sessionStart func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)

// hubSession has a short backlog, which costs 8 bytes a place. The hub accepts no
// stream, so it only bounds how many it opens before the terminal has answered one.
func hubSession(conn io.ReadWriteCloser, config *yamux.Config) (*yamux.Session, error) {
	config.AcceptBacklog = 64
	return yamux.Server(conn, config)
}

func newLink(ws *websocket.Conn, raw *socket, start sessionStart) (*Link, error) {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false // the wire has its own, which a full link does not trip
	config.StreamCloseTimeout = 10 * time.Second
	config.LogOutput = io.Discard
	l := &Link{wire: newWire(ws, raw)}
	var err error
	l.session, err = start(l.wire, config)
	if err != nil {
		l.wire.fail(err)
		return nil, err
	}
	return l, nil
}

// Dial opens a stream to the terminal.
func (l *Link) Dial() (net.Conn, error) {
	return l.paced(l.session.OpenStream())
}

// Accept waits for the hub to open a stream.
func (l *Link) Accept() (net.Conn, error) {
	return l.paced(l.session.AcceptStream())
}

// Addr is the address of the other end.
func (l *Link) Addr() net.Addr { return l.wire.raw.RemoteAddr() }

// Context ends when the link does, and its cause says why.
func (l *Link) Context() context.Context { return l.wire.ctx }

// Close ends the link and all its streams at once.
func (l *Link) Close() error {
	l.wire.fail(net.ErrClosed) // first, so that a stream that fails finds the cause set
	err := l.session.Close()
	_ = l.wire.ws.CloseNow()
	return err
}

// answers reports whether the other end shows life within limit.
func (l *Link) answers(limit time.Duration) bool {
	pong := make(chan error, 1)
	go func() { // ends with the session at the latest
		_, err := l.session.Ping()
		pong <- err
	}()
	select {
	case err := <-pong:
		return err == nil
	case <-time.After(limit):
		return l.wire.raw.silence() < limit/2
	}
}

func (l *Link) paced(s *yamux.Stream, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	return &stream{Stream: s, wire: l.wire}, nil
}

// A stream sends short requests and answers at once, and longer ones on credit.
type stream struct {
	*yamux.Stream
	wire *wire
	run  atomic.Int64 // bytes written since the last read
	left atomic.Bool  // the other end has closed, and so will never read
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.Stream.Read(p)
	if n > 0 {
		s.run.Store(0)
	}
	if errors.Is(err, io.EOF) {
		s.left.Store(true)
		_ = s.SetWriteDeadline(time.Unix(1, 0)) // ends a write that waits for its window, and frees what that holds
	}
	return n, err
}

func (s *stream) Write(p []byte) (written int, err error) {
	if s.run.Add(int64(len(p))) <= burst {
		return s.write(p)
	}
	for written < len(p) {
		if s.left.Load() {
			return written, io.ErrClosedPipe
		}
		size, done, err := s.wire.credit.wait(s.wire.ctx)
		if err != nil {
			return written, err
		}
		stalled := time.AfterFunc(turnLimit, done)
		n, err := s.write(p[written:min(written+size, len(p))])
		stalled.Stop()
		done()
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// write counts bytes as written if they may have been, since callers send again what was not.
// yamux reports none if the link ends while it sends them.
func (s *stream) write(p []byte) (int, error) {
	if s.wire.ctx.Err() != nil {
		return 0, context.Cause(s.wire.ctx)
	}
	n, err := s.Stream.Write(p)
	if errors.Is(err, yamux.ErrSessionShutdown) || errors.Is(err, yamux.ErrConnectionWriteTimeout) {
		n = len(p)
	}
	return n, err
}

// Close also ends a blocked Read, which yamux's half-close would leave waiting.
func (s *stream) Close() error {
	_ = s.SetDeadline(time.Unix(1, 0))
	return s.Stream.Close()
}
