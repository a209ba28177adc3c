package hosted

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/build"
	"comstar/internal/platform/budget"
	"comstar/internal/protocol/rpc"
)

const (
	maxPending   = 1024 // requests at once, to one server
	asideTimeout = 5 * time.Second

	sessionRevision   = "2025-11-25"
	statelessRevision = "2026-07-28"

	probeID = "0" // questions count from 1
)

var errStopped = errors.New("the server was stopped")

// A wire carries a client's messages, and hands what comes back to client.receive.
type wire interface {
	// send returns *rpc.NotSent if the server cannot have acted on the message.
	send(ctx context.Context, message rpc.Message, asked *question) error
	// initialized is told the revision that the handshake settled on.
	initialized(revision string)
}

// A client lets many callers share one run of a server. Its scope ends when that run does.
type client struct {
	*scope
	wire      wire
	broadcast rpc.Notify      // gets what belongs to no request, and must not block
	watchdog  *watchdog       // nil for a remote server
	account   *budget.Account // for what a child sends, until it is known whose that is
	stateless bool

	mu      sync.Mutex
	lastID  int64
	pending map[string]*question // by our id, which is also our progress token
}

// A question is a request that waits for its answer.
type question struct {
	*inbox
	id       string
	method   string
	progress json.RawMessage // the caller's own token
	heldUp   time.Duration   // behind other tokens' answers; only the pipe's reader uses it
	answer   chan answer
}

type answer struct {
	result json.RawMessage
	err    error
}

// initialize makes the handshake, and falls back to the revision that has none.
func (c *client) initialize(ctx context.Context) (description rpc.Description, err error) {
	hello, _ := json.Marshal(struct {
		Version      string             `json:"protocolVersion"`
		Capabilities struct{}           `json:"capabilities"`
		Client       mcp.Implementation `json:"clientInfo"`
	}{Version: sessionRevision, Client: mcp.Implementation{Name: "comstar", Version: build.Version}})
	result, err := c.ask(ctx, "initialize", hello, nil)
	if _, refused := errors.AsType[*rpc.Error](err); refused || errors.Is(err, errRejected) {
		c.stateless = true
		if result, again := c.ask(ctx, "server/discover", nil, nil); again == nil {
			err = json.Unmarshal(result, &description)
			return description, err
		}
	}
	if err != nil {
		return description, err
	}
	c.wire.initialized(textOf(result, "protocolVersion"))
	err = c.wire.send(ctx, rpc.Message{JSONRPC: "2.0", Method: "notifications/initialized"}, nil)
	err = errors.Join(err, json.Unmarshal(result, &description))
	return description, err
}

// ask makes one request. Notify may be nil, and runs on the calling goroutine.
func (c *client) ask(ctx context.Context, method string, params json.RawMessage, notify rpc.Notify) (json.RawMessage, error) {
	q, err := c.open(ctx, method)
	if err != nil {
		return nil, &rpc.NotSent{Cause: err}
	}
	defer c.settle(q.id, answer{})
	message := rpc.Message{JSONRPC: "2.0", ID: json.RawMessage(q.id), Method: method, Params: c.ownMeta(params, q)}
	sending, stopSending := context.WithCancel(ctx)
	defer stopSending()
	defer context.AfterFunc(c.ctx, stopSending)()
	sent := make(chan error, 1)
	if !c.spawn(func() {
		err := c.wire.send(sending, message, q)
		sent <- err
		if err != nil && sending.Err() == nil {
			c.settle(q.id, answer{err: err})
		}
	}) {
		return nil, &rpc.NotSent{Cause: context.Cause(c.ctx)}
	}

	got, answered := q.await(sending, notify)
	if answered {
		return got.result, got.err
	}
	if unsent, ok := errors.AsType[*rpc.NotSent](<-sent); ok {
		return nil, unsent
	}
	if ctx.Err() == nil {
		return nil, context.Cause(c.ctx)
	}
	if method != "initialize" {
		c.aside(rpc.Message{JSONRPC: "2.0", Method: "notifications/cancelled", Params: rpc.With(nil, "requestId", message.ID)})
	}
	return nil, ctx.Err()
}

func (q *question) await(ctx context.Context, notify rpc.Notify) (answer, bool) {
	pass := func(note *note) {
		defer note.room.Release()
		if note.Method == "notifications/progress" {
			if q.progress == nil {
				return
			}
			note.Params = rpc.With(note.Params, "progressToken", q.progress)
		}
		if notify != nil {
			notify(note.Method, note.Params)
		}
	}
	for {
		select {
		case note := <-q.notes:
			pass(note)
		case got := <-q.answer:
			for range len(q.notes) {
				pass(<-q.notes)
			}
			return got, true
		case <-ctx.Done():
			if len(q.answer) == 0 {
				return answer{}, false
			}
		}
	}
}

func (c *client) open(ctx context.Context, method string) (*question, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.pending) >= maxPending {
		return nil, errors.New("the server already has 1024 requests to answer")
	}
	c.lastID++
	q := &question{id: strconv.FormatInt(c.lastID, 10), method: method, inbox: newInbox(ctx), answer: make(chan answer, 1)}
	c.pending[q.id] = q
	return q, nil
}

// settle answers a question, if it still waits.
func (c *client) settle(id string, with answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if q := c.pending[id]; q != nil {
		delete(c.pending, id)
		q.answer <- with
	}
}

// ownMeta replaces what the caller said of its own connection with what holds for ours.
func (c *client) ownMeta(params json.RawMessage, q *question) json.RawMessage {
	mayHaveMeta := bytes.Contains(params, []byte(`"_meta"`)) || bytes.Contains(params, []byte(`\u`)) && rpc.Members(params)["_meta"] != nil
	if !c.stateless && !mayHaveMeta {
		return params
	}
	meta := rpc.Members(rpc.Members(params)["_meta"])
	maps.DeleteFunc(meta, func(key string, _ json.RawMessage) bool { return strings.HasPrefix(key, "io.modelcontextprotocol/") })
	q.progress = meta["progressToken"]
	if q.progress != nil {
		meta["progressToken"] = json.RawMessage(q.id)
	}
	if c.stateless {
		meta[mcp.MetaKeyProtocolVersion] = json.RawMessage(strconv.Quote(statelessRevision))
		meta[mcp.MetaKeyClientCapabilities] = json.RawMessage("{}")
	}
	return rpc.With(params, "_meta", rpc.Object(meta))
}

// aside sends a message for which nobody waits.
func (c *client) aside(message rpc.Message) {
	c.spawn(func() {
		ctx, cancel := context.WithTimeout(c.ctx, asideTimeout)
		defer cancel()
		_ = c.wire.send(ctx, message, nil)
	})
}

// probe asks for the tools, which every server answers, though some ignore a ping. Only the watchdog hears the answer.
func (c *client) probe() {
	params := c.ownMeta(json.RawMessage("{}"), &question{id: probeID})
	c.spawn(func() {
		_ = c.wire.send(c.ctx, rpc.Message{JSONRPC: "2.0", ID: json.RawMessage(probeID), Method: "tools/list", Params: params}, nil)
	})
}

// receive takes one message from the server, and reports whether it answers
// about: the question on whose stream it came, if any. It never blocks.
func (c *client) receive(message rpc.Message, about *question) (answered bool) {
	if c.watchdog != nil {
		c.watchdog.heard(message.Method, idOf(message.ID))
	}
	if len(message.Params) > maxNote && message.ID == nil {
		return false
	}
	if message.ID == nil {
		message.Params = bytes.Clone(message.Params) // so that a queue keeps no more than it is charged for
	}
	switch {
	case message.Method == "":
		id, got := idOf(message.ID), answer{result: message.Result}
		if message.Error != nil {
			got = answer{err: message.Error}
		} else if !bytes.HasPrefix(message.Result, []byte("{")) {
			got = answer{err: errors.New("the answer holds no result")}
		}
		c.settle(id, got)
		return about != nil && id == about.id
	case message.ID != nil && message.Method == "ping":
		c.aside(rpc.Message{JSONRPC: "2.0", ID: message.ID, Result: json.RawMessage("{}")})
	case message.ID != nil:
		c.aside(rpc.Message{JSONRPC: "2.0", ID: message.ID, Error: rpc.NoMethod(message.Method)})
	case message.Method == "notifications/progress":
		c.notify(idOf(rpc.Members(message.Params)["progressToken"]), message)
	case message.Method == mcp.MethodNotificationSubscriptionsAcknowledged && about != nil:
		about.trySend(message)
	case message.Method == mcp.MethodNotificationSubscriptionsAcknowledged:
		c.notify(idOf(rpc.Members(rpc.Members(message.Params)["_meta"])[mcp.MetaKeySubscriptionID]), message)
	case message.Method == "notifications/cancelled":
		c.endSubscription(idOf(rpc.Members(message.Params)["requestId"]))
	case message.Method == "notifications/message" && about != nil:
		about.trySend(message)
	default:
		c.broadcast(message.Method, message.Params)
	}
	return false
}

func idOf(id json.RawMessage) string { return strings.Trim(string(id), `"`) }

// notify passes a notification to the question with this id, if it still waits.
func (c *client) notify(id string, message rpc.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if q := c.pending[id]; q != nil {
		q.trySend(message)
	}
}

// endSubscription takes a server's cancellation, which is how one on stdio ends a subscription.
func (c *client) endSubscription(id string) {
	c.mu.Lock()
	q := c.pending[id]
	c.mu.Unlock()
	if q != nil && q.method == "subscriptions/listen" {
		c.settle(id, answer{err: errors.New("the server ended the subscription")})
	}
}

// trySend drops the item if the queue is full.
func trySend[T any](queue chan<- T, item T) {
	select {
	case queue <- item:
	default:
	}
}

func textOf(object json.RawMessage, member string) (text string) {
	_ = json.Unmarshal(rpc.Members(object)[member], &text)
	return text
}
