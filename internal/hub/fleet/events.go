package fleet

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/terminal"
	"comstar/tunnel"
)

// Limits on a terminal's events. Past the rate they wait on the terminal.
const (
	maxEventSize    = 4 << 10
	eventsPerSecond = 10
	eventBurst      = 50
	// After these, a terminal gets one greeting and one log line a second.
	greetingBurst = 30
	lineBurst     = 100
)

// The pause before an event stream is opened again doubles from the first to the last.
const (
	firstReopenPause = time.Second
	lastReopenPause  = 30 * time.Second
)

// Serve is part of tunnel.Roster.
func (f *Fleet) Serve(key ed25519.PublicKey, link *tunnel.Link) {
	var t *Terminal
	var watched *Watched
	aside(func() { t, watched = f.online(key, link) })
	if t == nil {
		return
	}
	defer f.offline(t, watched)
	defer context.AfterFunc(t.member.paired, func() { _ = link.Close() })()
	f.followEvents(t)
}

// aside runs work on a stack of its own, and waits for it. The goroutine that waits for a terminal's
// events would otherwise keep, for the life of the link, twice the stack that waiting needs.
func aside(work func()) {
	var done sync.WaitGroup
	done.Go(work)
	done.Wait()
}

// online returns nil if the key is no longer paired, or the link has ended.
func (f *Fleet) online(key ed25519.PublicKey, link *tunnel.Link) (*Terminal, *Watched) {
	f.mu.Lock()
	m := f.keys[string(key)]
	if m == nil || link.Context().Err() != nil {
		f.mu.Unlock()
		return nil, nil
	}
	t := newTerminal(m, link)
	m.live, m.Online, m.Since, m.Address = t, true, time.Now().UTC().Truncate(time.Second), link.Addr().String()
	watched := f.watched(m, t)
	f.Watcher.Linked(watched)
	f.mu.Unlock()
	f.linked.Raise()
	f.logOf(m).Info("terminal online", "room", m.room(), "from", link.Addr())
	f.report(m, terminal.Event{Type: terminal.Online})
	return t, watched
}

func (f *Fleet) offline(t *Terminal, watched *Watched) {
	m := t.member
	f.logOf(m).Info("terminal offline", "room", m.room(), "why", context.Cause(t.link.Context()))
	f.mu.Lock()
	defer f.mu.Unlock()
	if m.live == t {
		m.live, m.Online, m.Since = nil, false, time.Now().UTC().Truncate(time.Second)
		f.Watcher.Unlinked(watched)
		f.report(m, terminal.Event{Type: terminal.Offline})
	}
}

// followEvents opens the event stream again whenever it ends, until the link does.
func (f *Fleet) followEvents(t *Terminal) {
	m, ctx := t.member, t.link.Context()
	pace := rate.NewLimiter(eventsPerSecond, eventBurst)
	for pause := firstReopenPause; ; pause = min(2*pause, lastReopenPause) {
		began := time.Now()
		err := f.readEvents(t, pace)
		if time.Since(began) > lastReopenPause {
			pause = firstReopenPause
		}
		// A stream that ends with its link may be seen to end first, so wait before logging it as a failure.
		if !wakeup.Sleep(ctx, pause) {
			return
		}
		f.logOf(m).Warn("a terminal's events stopped; asking for them again", "room", m.room(), "why", fmt.Sprintf("%.300v", err))
		f.report(m, terminal.Event{Type: terminal.Missed})
	}
}

// readEvents reads the terminal's events. It uses a bare stream, since an
// http.Transport would keep two more goroutines and their buffers for each terminal.
func (f *Fleet) readEvents(t *Terminal, pace *rate.Limiter) error {
	stream, err := t.link.Dial()
	if err != nil {
		return err
	}
	defer stream.Close()
	limited := &io.LimitedReader{R: stream, N: maxEventSize}
	var events *json.Decoder
	aside(func() { events, err = askForEvents(stream, limited) })
	for err == nil {
		var event json.RawMessage
		limited.N = maxEventSize
		if err := events.Decode(&event); err != nil {
			return err
		}
		aside(func() { err = f.takeEvent(t, pace, event) })
	}
	return err
}

func askForEvents(w io.Writer, r io.Reader) (*json.Decoder, error) {
	const request = "GET " + terminal.EventsPath + "?" + terminal.Changed + " HTTP/1.1\r\nHost: terminal\r\n\r\n"
	if _, err := io.WriteString(w, request); err != nil {
		return nil, err
	}
	//nolint:bodyclose // closing the body would drain it; the stream is closed instead
	response, err := http.ReadResponse(bufio.NewReaderSize(r, 256), nil)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s", response.Status)
	}
	return json.NewDecoder(response.Body), nil
}

func (f *Fleet) takeEvent(t *Terminal, pace *rate.Limiter, text json.RawMessage) error {
	m := t.member
	if err := pace.Wait(t.link.Context()); err != nil {
		return err
	}
	var event terminal.Event
	if err := json.Unmarshal(text, &event); err != nil {
		return err
	}
	event.Detail, event.Run = fmt.Sprintf("%.64s", event.Detail), fmt.Sprintf("%.64s", event.Run)
	switch event.Type {
	case terminal.Greet:
		f.report(m, event)
		if m.greetings.Wait(t.link.Context()) == nil {
			f.handshake(m, t)
		}
	case terminal.Changed:
		f.Watcher.Stirred(m.id)
	case terminal.WakeWord, terminal.StopWord, terminal.Button, terminal.Arrived, terminal.Left, terminal.Slept, terminal.Woke,
		terminal.TimerRang, terminal.TimerMissed, terminal.Missed:
		f.report(m, event)
	default: // of a later release; only its number counts
		f.report(m, terminal.Event{Number: event.Number})
	}
	return nil
}

func (f *Fleet) handshake(m *member, t *Terminal) {
	ctx, cancel := context.WithTimeout(t.link.Context(), 30*time.Second)
	defer cancel()
	welcome, err := f.greet(ctx, t)
	if err != nil {
		if t.link.Context().Err() == nil {
			f.logOf(m).Warn("a terminal did not answer the hub's greeting", "room", t.Room(), "why", fmt.Sprintf("%.300v", err))
		}
		return
	}
	t.takesStreams.Store(welcome.CallStreams)
	f.setZone(m, welcome.TimeZone)
	f.sendMissedAlerts(ctx, t, welcome)
	t.transport.CloseIdleConnections() // an idle terminal holds no streams but its events
	f.accept(m, welcome.Capabilities)
	if welcome.Capabilities.Journal != "" && f.services != nil {
		f.services.Recheck()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	m.Version = fmt.Sprintf("%.64s", welcome.Version)
	f.Watcher.Stirred(m.id)
}

func (f *Fleet) report(m *member, event terminal.Event) {
	if f.OnEvent != nil {
		f.OnEvent(m.room(), event)
	}
}
