package hosted

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"time"

	"comstar/internal/platform/budget"
	"comstar/internal/protocol/rpc"
)

const (
	// edge is how much is kept of each end of a line that is dropped.
	edge = 128
	// maxHeldUp is how long, in all, a request waits on a child's pipe behind other tokens' answers that have no room.
	maxHeldUp = 2 * time.Second
)

// A line is one that a child wrote.
type line struct {
	text    []byte // only its two ends, if it was dropped
	room    *budget.Hold
	dropped error // rpc.ErrTooLarge or rpc.ErrNoRoom
}

// readLine reads to the end of a line, whether or not the buffer takes it.
func readLine(reader *bufio.Reader, buffer *budget.Buffer) (line, error) {
	var l line
	for {
		part, err := reader.ReadSlice('\n')
		if l.dropped != nil {
			l.text = ends(l.text, part)
		} else if _, refused := buffer.Write(part); refused != nil {
			l.text, l.dropped = ends(buffer.Bytes(), part), rpc.SizeError(refused)
			buffer.Discard()
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if l.dropped == nil {
			l.text, l.room = buffer.Take()
		}
		return l, err
	}
}

// ends copies the first and the last bytes of a text and its next part.
func ends(text, part []byte) []byte {
	return cutMiddle(slices.Concat(cutMiddle(text), cutMiddle(part)))
}

func cutMiddle(text []byte) []byte {
	if len(text) <= 2*edge {
		return text
	}
	return slices.Concat(text[:edge], text[len(text)-edge:])
}

// idAtEdge finds the id of a response that names it before or after its result.
func idAtEdge(ends []byte) string {
	const version, id = `"jsonrpc":"2.0"`, `"id":(\d+)`
	pattern := regexp.MustCompile(`^\{(?:` + version + `,)?` + id + `|,` + id + `(?:,` + version + `)?\}$`)
	match := pattern.FindSubmatch(bytes.Join(bytes.Fields(ends), nil))
	if match == nil {
		return ""
	}
	return string(match[1]) + string(match[2])
}

// takeLine hands on what a child wrote. It may block, while an answer waits for room in its caller's budget.
func (c *client) takeLine(l line) {
	defer l.room.Release()
	if l.dropped != nil {
		c.dropAnswer(idAtEdge(l.text), l.dropped)
		return
	}
	message, err := rpc.ParseMessage(l.text)
	if err != nil {
		return // servers print banners too
	}
	if message.Method == "" && l.room != nil && c.charge(idOf(message.ID), l.room) != nil {
		c.dropAnswer(idOf(message.ID), rpc.ErrNoRoom)
		return
	}
	c.receive(message, nil)
}

func (c *client) dropAnswer(id string, why error) {
	c.watchdog.heard("", id)
	c.settle(id, answer{err: why})
}

// charge moves an answer's room to the request that asked for it. Only the pipe's reader calls it.
func (c *client) charge(id string, room *budget.Hold) error {
	c.mu.Lock()
	asked, all := c.pending[id], slices.Collect(maps.Values(c.pending))
	c.mu.Unlock()
	if asked == nil {
		return nil
	}
	others := slices.DeleteFunc(all, func(q *question) bool {
		return !budget.Opened(q.ctx) || budget.SameAccount(q.ctx, asked.ctx) || q.method == "subscriptions/listen"
	})
	ctx := asked.ctx
	if len(others) > 0 {
		longest := slices.MaxFunc(others, func(a, b *question) int { return cmp.Compare(a.heldUp, b.heldUp) })
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, maxHeldUp-longest.heldUp)
		defer cancel()
	}
	began := time.Now()
	err := room.MoveTo(ctx)
	for _, q := range others {
		q.heldUp += time.Since(began)
	}
	return err
}
