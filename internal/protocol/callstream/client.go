package callstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"comstar/internal/platform/budget"
	"comstar/internal/protocol/rpc"
)

const (
	// maxIdle streams are kept, each for idleLife after its last call.
	maxIdle  = 64
	idleLife = 10 * time.Second

	opening = "POST " + Path + " HTTP/1.1\r\nHost: terminal\r\n\r\n"
)

// A Client is the hub's end. Each call has a stream to itself, so none waits behind another's answer.
type Client struct {
	// Dial opens a stream, whose Write must count every byte that may have left.
	Dial func() (net.Conn, error)

	mu       sync.Mutex
	idle     []idleStream // the oldest first
	sweeping bool
}

type idleStream struct {
	net.Conn
	since time.Time
}

// Exchange sends a request of up to [MaxRequest] bytes, once, and returns the response, which is charged to ctx's budget.
// Its error is an *rpc.NotSent if no byte of the request was written.
func (c *Client) Exchange(ctx context.Context, request []byte) ([]byte, error) {
	stream, err := c.take(ctx)
	if err != nil {
		return nil, &rpc.NotSent{Cause: err}
	}
	stop := context.AfterFunc(ctx, func() { _ = stream.Close() })
	var response []byte
	sent, err := writeFrame(stream, request)
	if err == nil {
		response, err = readResponse(ctx, stream)
	}
	open := stop()
	if err == nil {
		if open {
			c.keep(stream)
		}
		return response, nil
	}
	_ = stream.Close()
	err = cmp.Or(context.Cause(ctx), err)
	if !sent {
		return nil, &rpc.NotSent{Cause: err}
	}
	return nil, err
}

func readResponse(ctx context.Context, stream net.Conn) ([]byte, error) {
	size, err := readLength(stream)
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	if size > rpc.MaxResult {
		return nil, rpc.ErrTooLarge
	}
	if _, err := budget.Result(ctx, int(size)); err != nil {
		return nil, rpc.SizeError(err)
	}
	response := make([]byte, size)
	_, err = io.ReadFull(stream, response)
	return response, err
}

func (c *Client) take(ctx context.Context) (net.Conn, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if stream := c.takeIdle(); stream != nil {
		return stream, nil
	}
	return c.open(ctx)
}

// takeIdle takes the newest, so that the streams left by a burst grow old.
func (c *Client) takeIdle() net.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.idle) - 1
	if last < 0 {
		return nil
	}
	stream := c.idle[last].Conn
	c.idle = slices.Delete(c.idle, last, last+1)
	return stream
}

// open dials aside, since that waits while the terminal has too many streams still to accept.
func (c *Client) open(ctx context.Context) (net.Conn, error) {
	type outcome struct {
		stream net.Conn
		err    error
	}
	opened := make(chan outcome)
	go func() {
		stream, err := c.dial()
		select {
		case opened <- outcome{stream, err}:
		case <-ctx.Done():
			if err == nil {
				c.keep(stream)
			}
		}
	}()
	select {
	case o := <-opened:
		return o.stream, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *Client) dial() (net.Conn, error) {
	stream, err := c.Dial()
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(stream, opening); err != nil {
		_ = stream.Close()
		return nil, err
	}
	return stream, nil
}

func (c *Client) keep(stream net.Conn) {
	c.mu.Lock()
	full := len(c.idle) >= maxIdle
	if !full {
		c.idle = append(c.idle, idleStream{stream, time.Now()})
	}
	if !c.sweeping {
		c.sweeping = true
		time.AfterFunc(idleLife, c.sweep)
	}
	c.mu.Unlock()
	if full {
		_ = stream.Close()
	}
}

// sweep closes the streams that have been idle too long, and comes back for the others.
func (c *Client) sweep() {
	c.mu.Lock()
	var old, young []idleStream
	for _, stream := range c.idle {
		if time.Since(stream.since) >= idleLife {
			old = append(old, stream)
		} else {
			young = append(young, stream)
		}
	}
	c.idle, c.sweeping = young, len(young) > 0
	if c.sweeping {
		time.AfterFunc(idleLife-time.Since(young[0].since), c.sweep)
	}
	c.mu.Unlock()
	for _, stream := range old {
		_ = stream.Close()
	}
}
