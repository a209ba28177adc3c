// Package broker is the MQTT client. Start at Connect.
package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/tool"
)

// maxPayload bounds a message in either direction. A larger incoming one ends the connection.
const maxPayload = 16 << 20

const (
	firstPause = 100 * time.Millisecond
	lastPause  = 5 * time.Second
)

// A Message is one that arrived, or a will.
type Message struct {
	Topic   string
	Payload []byte
	// Retained, on arrival, means that the broker had stored it: its age is unknown.
	Retained bool
}

// Options are all optional.
type Options struct {
	// Will is what the broker publishes if the connection is lost. Close does not send it.
	Will *Message
	// OnConnect runs after each connection, once subscribed. It may publish, and its ctx ends with the connection.
	OnConnect func(ctx context.Context, client *Client)
	// OnLost runs after each connection's end.
	OnLost func()
	Log    *slog.Logger
}

// A Client stays connected to one broker until Close.
type Client struct {
	config  Config
	options Options
	stop    context.CancelFunc
	workers sync.WaitGroup
	tried   chan struct{} // closed once the first attempt to connect has ended

	mu            sync.Mutex
	session       *session // nil while there is no connection
	problem       error    // why there is none
	subscriptions []subscription
}

type subscription struct {
	filter string
	handle func(Message)
}

// Connect returns at once. The client connects in the background, and again after every loss.
func Connect(config Config, options Options) *Client {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	ctx, stop := context.WithCancel(context.Background())
	c := &Client{config: config, options: options, stop: stop, tried: make(chan struct{}), problem: errors.New("still connecting")}
	c.workers.Go(func() { c.run(ctx) })
	return c
}

// Close disconnects. A second one is harmless.
func (c *Client) Close() error {
	c.stop()
	c.workers.Wait()
	return nil
}

func (c *Client) run(ctx context.Context) {
	tried := sync.OnceFunc(func() { close(c.tried) })
	logged := false
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, lastPause) {
		began := time.Now()
		err := c.serve(ctx, func() { tried(); logged = false })
		c.setProblem(err)
		tried()
		if !logged && ctx.Err() == nil {
			c.options.Log.Warn("no connection to the MQTT broker; trying again", "why", err)
			logged = true
		}
		if time.Since(began) > 2*patience {
			pause = firstPause
		}
		wakeup.Sleep(ctx, pause)
	}
	c.setProblem(errors.New("the client is closed"))
	tried()
}

func (c *Client) setProblem(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session, c.problem = nil, err
}

// serve lasts for one connection, and says why it ended.
func (c *Client) serve(ctx context.Context, connected func()) error {
	s, err := dial(ctx, c.config, c.options.Will)
	if err != nil {
		return err
	}
	if c.options.OnLost != nil {
		defer c.options.OnLost()
	}
	defer s.close()
	for done := 0; ; done++ {
		next, more := c.subscriptionOrAdopt(done, s)
		if !more {
			break
		}
		if err := s.subscribe(next); err != nil {
			return err
		}
	}
	connected()
	c.options.Log.Info("connected to the MQTT broker", "url", c.config.URL)
	if c.options.OnConnect != nil {
		c.options.OnConnect(s.ctx, c)
	}
	<-s.ctx.Done()
	return context.Cause(s.ctx)
}

// subscriptionOrAdopt returns subscription i or, past the last, puts the session to use.
func (c *Client) subscriptionOrAdopt(i int, s *session) (next subscription, more bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i < len(c.subscriptions) {
		return c.subscriptions[i], true
	}
	c.session = s
	return next, false
}

// Subscribe hands over each matching message, on this connection and all later ones. If there is
// a connection, it returns once the broker has agreed. Handlers run one at a time, in order, and
// must not block or publish. A filter has one handler.
func (c *Client) Subscribe(filter string, handle func(Message)) {
	added := subscription{filter, handle}
	c.mu.Lock()
	c.subscriptions = append(c.subscriptions, added)
	s := c.session
	c.mu.Unlock()
	if s != nil {
		if err := s.subscribe(added); err != nil {
			s.end(err)
		}
	}
}

// Connected reports whether there is a connection now.
func (c *Client) Connected() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session != nil && c.session.ctx.Err() == nil
}

// current waits for the first attempt to connect, but for no later one.
func (c *Client) current(ctx context.Context) (*session, error) {
	select {
	case <-c.tried:
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == nil {
		return nil, unreachable(c.problem)
	}
	if err := cmp.Or(context.Cause(c.session.ctx), ctx.Err()); err != nil {
		return nil, unreachable(err)
	}
	return c.session, nil
}

func unreachable(why error) error {
	return tool.Faultf(tool.Unavailable, "cannot reach the MQTT broker: %s", why).
		WithHint("check that it runs, and the url and credentials")
}

// Ping makes a round trip to the broker. Any error is an UNAVAILABLE fault.
func (c *Client) Ping(ctx context.Context) error {
	s, err := c.current(ctx)
	if err != nil {
		return err
	}
	if err := s.await(ctx, func() paho.Token { return s.paho.Unsubscribe("comstar/ping") }); err != nil {
		if ctx.Err() == nil {
			s.end(err)
		}
		return unreachable(err)
	}
	return nil
}

// Publish sends a message once, at QoS 1, and returns when the broker has it. Nothing is kept
// for a later connection. A *tool.Fault means that nothing was written: UNAVAILABLE, or
// INVALID_PARAMS for a bad topic or size. After any other error the message may have arrived.
func (c *Client) Publish(ctx context.Context, topic string, payload []byte, retain bool) error {
	if err := CheckTopic(topic); err != nil {
		return tool.Faultf(tool.InvalidParams, "%s", err)
	}
	if len(payload) > maxPayload {
		return tool.Faultf(tool.InvalidParams, "an MQTT message has at most %d bytes", maxPayload)
	}
	s, err := c.current(ctx)
	if err != nil {
		return err
	}
	err = s.await(ctx, func() paho.Token { return s.paho.Publish(topic, 1, retain, payload) })
	if errors.Is(err, paho.ErrNotConnected) {
		return unreachable(err)
	} else if err != nil {
		return fmt.Errorf("the MQTT broker did not acknowledge the message on %s: %w", topic, err)
	}
	return nil
}
