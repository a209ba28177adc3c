package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/rpc"
)

const (
	// maxStreams is for each login. A browser has six connections to a host, and needs some for forms and pictures.
	maxStreams = 3
	// pushGap is the least time between two drawings of a followed page.
	pushGap = 250 * time.Millisecond
	// heartbeat keeps a proxy from closing a quiet stream, and lets the script notice a dead one.
	heartbeat = 15 * time.Second
)

// Changed has every open page drawn again.
func (c *Console) Changed() { c.changed.Raise() }

// A drawing is a page as it is now, and a channel that closes when the health that it shows may have changed.
type drawing struct {
	page          string
	healthChanged <-chan struct{}
}

// follow sends a page as server-sent events: all of it, and then its changes. A login with
// too many streams gets one event, so that the browser asks again.
func (c *Console) follow(w http.ResponseWriter, r *http.Request, session *pass, draw func() (drawing, error)) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // for nginx
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(c.options.Serving, cancel)()
	open := session.streams.Add(1)
	defer session.streams.Add(-1)

	every := lookEvery(r)
	gap := min(max(every/4, pushGap), time.Second) // a page that looks rarely is costly to draw
	var sent []string
	var lastWrite time.Time
	for changed := c.changed.Next(); c.session(r) == session; changed = c.changed.Next() {
		now, err := draw()
		if err != nil || ctx.Err() != nil {
			return
		}
		lines := strings.Split(now.page, "\n")
		if !slices.EqualFunc(sent, lines, sameButForAges) {
			err = rpc.Push(w, pageEvent(patch(sent, lines)))
			sent, lastWrite = lines, time.Now()
		} else if time.Since(lastWrite) >= heartbeat {
			err = rpc.Push(w, []byte("event: beat\ndata:\n\n"))
			lastWrite = time.Now()
		}
		if err != nil || open > maxStreams || !wakeup.Sleep(ctx, gap) {
			return
		}
		select {
		case <-changed:
		case <-now.healthChanged:
		case <-time.After(min(every-gap, heartbeat-time.Since(lastWrite))):
		case <-ctx.Done():
			return
		}
	}
}

// lookEvery is the page's data-every, as the script passes it on.
func lookEvery(r *http.Request) time.Duration {
	ms, err := strconv.ParseUint(r.URL.Query().Get("every"), 10, 16)
	if err != nil {
		return heartbeat
	}
	return time.Duration(ms) * time.Millisecond
}

// pageEvent has the hub's time as its id, since the browser's clock may differ.
func pageEvent(pieces []any) []byte {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(pieces) // one line, with its newline
	return fmt.Appendf(nil, "retry: 2000\nid: %d\ndata: %s\n", time.Now().UnixMilli(), data.String())
}

// ages matches the texts that the script keeps current by itself.
var ages = regexp.MustCompile(` data-clock="\w+">[^<]*`)

func sameButForAges(a, b string) bool {
	return a == b || ages.ReplaceAllString(a, "") == ages.ReplaceAllString(b, "")
}

// A span is the lines from its first number up to its second.
type span [2]int

// patch gives the new lines in terms of the old. Each piece is a string, which is one line, or a *span of old.
func patch(old, lines []string) (pieces []any) {
	first := make(map[string]int, len(old))
	for i, line := range slices.Backward(old) {
		first[line] = i
	}
	var run *span
	for _, line := range lines {
		if run != nil && run[1] < len(old) && old[run[1]] == line {
			run[1]++
		} else if i, found := first[line]; found {
			run = &span{i, i + 1}
			pieces = append(pieces, run)
		} else {
			run = nil
			pieces = append(pieces, line)
		}
	}
	return pieces
}
