// Package stdio joins an MCP client that speaks only stdio to a hub's URL.
package stdio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// scriptPause is the longest pause before the end of a script's input. After a longer one, it is a client that has left.
const scriptPause = 50 * time.Millisecond

// A Relay passes messages through unchanged, and never sends one twice.
type Relay struct {
	URL, Token string
	Out        io.Writer
	Log        *slog.Logger

	inFlight rpc.InFlight
	listener sync.WaitGroup
	listen   sync.Once
	mu       sync.Mutex // guards Out too
	session  string
	version  string
}

// Run relays until in ends and the calls in flight are answered, or until ctx ends. If the client
// has left, it hangs up on them instead, so that the hub keeps their answers for a retry.
func (r *Relay) Run(ctx context.Context, in io.Reader) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	streams, closeStreams := context.WithCancel(ctx)
	var calls sync.WaitGroup
	defer func() {
		calls.Wait()
		closeStreams()
		r.listener.Wait()
	}()
	lines, failed := readLines(ctx, in, hangUp)
	for {
		var line []byte
		select {
		case line = <-lines:
		case err := <-failed:
			return err
		case <-ctx.Done():
			return nil
		}
		if rpc.IsBatch(line) {
			calls.Go(func() { r.relayBatch(ctx, streams, line) })
			continue
		}
		request, refusal := rpc.Parse(line)
		if refusal != nil {
			r.print(request.Response(nil, refusal))
			continue
		}
		request.Session = "stdio" // there is one client, whatever its revision
		switch {
		case request.Method == "subscriptions/listen":
			call, done := r.inFlight.Track(streams, "", request)
			r.listener.Go(func() { defer done(); r.relay(call, request, r.print) })
		case request.Method == "initialize" || request.ID == nil: // what follows must come after it
			call, done := r.inFlight.Track(ctx, "", request)
			r.relay(call, request, r.print)
			done()
		default:
			call, done := r.inFlight.Track(ctx, "", request)
			calls.Go(func() { defer done(); r.relay(call, request, r.print) })
		}
		r.followAfter(streams, request)
	}
}

// followAfter opens the notification stream once the handshake is over.
func (r *Relay) followAfter(streams context.Context, request *rpc.Request) {
	if request.Method == "notifications/initialized" {
		r.listen.Do(func() { r.listener.Go(func() { r.follow(streams) }) })
	}
}

// relayBatch sends the messages one after another, and prints their answers as one list.
func (r *Relay) relayBatch(ctx, streams context.Context, line []byte) {
	r.mu.Lock()
	version := r.version
	r.mu.Unlock()
	messages, refusal := rpc.SplitBatch(line, version)
	if refusal != nil {
		r.print(new(rpc.Request).Response(nil, refusal))
		return
	}
	var answers [][]byte
	keep := func(answer []byte) { answers = append(answers, bytes.Clone(answer)) }
	for request, refusal := range r.inFlight.Turns(ctx, "", "stdio", messages) {
		if refusal != nil {
			keep(request.Response(nil, refusal))
			continue
		}
		call, done := r.inFlight.Track(ctx, "", request)
		r.relay(call, request, keep)
		done()
		r.followAfter(streams, request)
	}
	if answers != nil {
		r.print(slices.Concat([]byte("["), bytes.Join(answers, []byte(",")), []byte("]")))
	}
}

// readLines reads in a goroutine that nothing can wait for, since a read of stdin cannot be interrupted.
func readLines(ctx context.Context, in io.Reader, clientLeft func()) (<-chan []byte, <-chan error) {
	lines, failed := make(chan []byte), make(chan error, 1)
	go func() {
		scanner := bufio.NewScanner(in)
		scanner.Buffer(nil, rpc.MaxResult)
		reading := time.Now()
		for ; scanner.Scan(); reading = time.Now() {
			if line := bytes.TrimSpace(scanner.Bytes()); len(line) > 0 {
				select {
				case lines <- bytes.Clone(line):
				case <-ctx.Done():
					return
				}
			}
		}
		if time.Since(reading) > scriptPause {
			clientLeft()
		}
		failed <- scanner.Err()
	}()
	return lines, failed
}

func (r *Relay) relay(ctx context.Context, request *rpc.Request, answer func([]byte)) {
	answered, err := r.post(ctx, request, answer)
	if answered || errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	if request.ID == nil || request.Method == "" {
		if err != nil {
			r.Log.Warn("the hub did not take a message", "method", request.Method, "why", err)
		}
		return
	}
	if err == nil {
		err = io.ErrUnexpectedEOF
	}
	fault := tool.Explain(err, tool.Traits{})
	if rpc.Unsent(err) {
		fault = tool.Faultf(tool.Unavailable, "cannot reach the hub: %s", err).WithHint("check --url, and that `comstar serve` is running")
	} else if status, ok := errors.AsType[*rpc.StatusError](err); ok && status.Status < 500 {
		fault = tool.Faultf(tool.Unavailable, "the hub refused: %s", err)
		if status.Status == http.StatusUnauthorized || status.Status == http.StatusForbidden {
			fault.Code, fault.Hint = tool.PermissionDenied, "check $COMSTAR_TOKEN"
		}
	}
	r.Log.Warn("a request failed", "method", request.Method, "why", fault)
	if request.Method == "tools/call" {
		answer(request.Response(json.RawMessage(fault.Result()), nil))
	} else {
		answer(request.Response(nil, fault))
	}
}

func (r *Relay) post(ctx context.Context, request *rpc.Request, answer func([]byte)) (answered bool, _ error) {
	post, err := rpc.NewPost(ctx, r.URL, request.Body)
	if err != nil {
		return false, &rpc.NotSent{Cause: err}
	}
	r.sign(post.Header)
	if request.Modern {
		for name, value := range mcp.StandardHeaders(request.Version(), mcp.MCPMethod(request.Method), request.Params) {
			post.Header.Set(name, value)
		}
		post.Header.Set(mcp.HeaderProtocolVersion, request.Version())
	}
	response, err := rpc.Send(http.DefaultTransport, post)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	err = rpc.Messages(response, func(data []byte) error {
		var message struct {
			Method string
			Result struct{ ProtocolVersion string }
		}
		if err := json.Unmarshal(data, &message); err != nil {
			return fmt.Errorf("the answer is not JSON-RPC: %w", err)
		}
		if message.Method != "" {
			r.print(data)
			return nil
		}
		answered = true
		if request.Method == "initialize" {
			r.mu.Lock()
			r.session, r.version = response.Header.Get(mcp.HeaderSessionID), message.Result.ProtocolVersion
			r.mu.Unlock()
		}
		answer(data)
		return nil
	})
	return answered, err
}

// follow passes on the hub's notifications, across its restarts.
func (r *Relay) follow(ctx context.Context) {
	for ctx.Err() == nil {
		get, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL, nil)
		if err != nil {
			return
		}
		r.sign(get.Header)
		get.Header.Set("Accept", "text/event-stream")
		if response, err := http.DefaultTransport.RoundTrip(get); err == nil {
			if response.StatusCode == http.StatusOK {
				_ = rpc.Messages(response, func(data []byte) error { r.print(data); return nil })
			}
			_ = response.Body.Close()
			if response.StatusCode >= 400 && response.StatusCode < 500 {
				return
			}
		}
		wakeup.Sleep(ctx, 2*time.Second)
	}
}

func (r *Relay) sign(header http.Header) {
	r.mu.Lock()
	defer r.mu.Unlock()
	header.Set("Authorization", "Bearer "+r.Token)
	if r.session != "" {
		header.Set(mcp.HeaderSessionID, r.session)
	}
	if r.version != "" {
		header.Set(mcp.HeaderProtocolVersion, r.version)
	}
}

func (r *Relay) print(message []byte) {
	var line bytes.Buffer
	if json.Compact(&line, message) == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		_, _ = r.Out.Write(append(line.Bytes(), '\n'))
	}
}
