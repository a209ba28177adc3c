package media

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"comstar/internal/hub/fetch"
	"comstar/internal/platform/child"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/wakeup"
)

const (
	maxDepth    = 2 // playlists within each other
	maxFailures = 8 // entries in a row that give no sound
	// radioPatience is how long a station that has played may stay away.
	radioPatience = time.Minute
	bufferBytes   = 64 << 10
)

var errNoSound = hint.New("it holds no sound", "check the URL")

// A source turns a URL into parts.
type source struct {
	fetch   *fetch.Client
	private func() []string
	name    string // the owner's, for a station
	out     chan<- part

	pending  part // not yet full
	decoded  int64
	failures int
	entry    string                 // the playlist's title for what plays
	song     atomic.Pointer[string] // the radio's
}

// play returns once all that the address holds has been decoded.
func (s *source) play(ctx context.Context, address string, depth int) error {
	before := s.decoded
	radio, err := s.playOnce(ctx, address, depth)
	if radio && s.decoded > before {
		err = s.reconnect(ctx, address, depth)
	}
	if err == nil && s.decoded == before {
		err = errNoSound
	}
	if depth == 0 && len(s.pending.pcm) > 0 {
		err = cmp.Or(err, s.flush(ctx))
	}
	return err
}

// reconnect plays a station, which has no end, for as long as it comes back.
func (s *source) reconnect(ctx context.Context, address string, depth int) error {
	backoff := child.Backoff{Max: 5 * time.Second}
	var ran time.Duration
	for heard := time.Now(); wakeup.Sleep(ctx, backoff.After(ran)); {
		before, began := s.decoded, time.Now()
		_, err := s.playOnce(ctx, address, depth)
		ran = time.Since(began)
		if s.decoded > before {
			heard = time.Now()
		} else if time.Since(heard) > radioPatience {
			return fmt.Errorf("the station has been away for a minute: %w", cmp.Or(err, errNoSound))
		}
	}
	return ctx.Err()
}

func (s *source) playOnce(ctx context.Context, address string, depth int) (radio bool, _ error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	response, err := s.fetch.Open(ctx, fetch.Request{URL: address, Header: http.Header{"Icy-Metadata": {"1"}}})
	if err != nil {
		return false, err
	}
	var body io.ReadCloser = &download{ctx: ctx, fetch: s.fetch, first: response, body: response.Body}
	defer body.Close()
	s.song.Store(new(""))
	content := bufio.NewReaderSize(withoutTitles(body, response.Header, func(title string) { s.song.Store(&title) }), bufferBytes)
	format, err := formatOf(content, response.Header.Get("Content-Type"))
	if err != nil {
		return false, fmt.Errorf("play from %s: %w", response.URL.Host, err)
	}
	if format == playlistFormat {
		return false, s.playList(ctx, response.URL, content, depth)
	}
	station := cmp.Or(s.name, s.entry, tidy(response.Header.Get("Icy-Name")))
	emit := func(pcm []byte, tagged string) error {
		return s.emit(ctx, pcm, cmp.Or(*s.song.Load(), tagged, station, response.URL.Hostname()))
	}
	d := decoder{format: format, private: s.private, hangUp: hangUp, emit: emit}
	if err = d.decodeAll(ctx, content); err != nil {
		err = fmt.Errorf("play from %s: %w", response.URL.Host, err)
	}
	return isRadio(response), err
}

// playList plays each entry in turn, and fails unless the last one plays to its end.
func (s *source) playList(ctx context.Context, base *url.URL, content io.Reader, depth int) error {
	if depth >= maxDepth {
		return hint.Add(fmt.Errorf("the playlists from %s are more than %d deep", base.Host, maxDepth), "give the URL of the stream itself")
	}
	entries, err := readPlaylist(content, base)
	if err != nil {
		return fmt.Errorf("read the playlist from %s: %w", base.Host, err)
	}
	for _, entry := range entries {
		before := s.decoded
		s.entry = entry.title
		err = s.play(ctx, entry.url, depth+1)
		s.failures++
		if s.decoded > before {
			s.failures = 0
		}
		if s.failures >= maxFailures || ctx.Err() != nil || errors.Is(err, errNoDecoder) {
			break
		}
	}
	return err
}

// emit gathers sound into whole parts, so that one song follows another with no gap.
func (s *source) emit(ctx context.Context, pcm []byte, title string) error {
	s.decoded += int64(len(pcm))
	for len(pcm) > 0 {
		if s.pending.pcm == nil {
			s.pending.pcm = make([]byte, 0, partBytes)
		}
		n := min(len(pcm), partBytes-len(s.pending.pcm))
		s.pending, pcm = part{append(s.pending.pcm, pcm[:n]...), title}, pcm[n:]
		if len(s.pending.pcm) < partBytes {
			break
		}
		if err := s.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) flush(ctx context.Context) error {
	select {
	case s.out <- s.pending:
		s.pending = part{}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
