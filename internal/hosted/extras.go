package hosted

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/caller"
	"comstar/internal/rpc"
)

// describeWait is how long a handshake waits for a server that has never described itself.
const describeWait = 3 * time.Second

// extras is all that a provider offers one caller besides tools.
type extras struct {
	*provider
	who caller.Caller
}

func (e extras) Describe(ctx context.Context) rpc.Description {
	if offered, _ := e.offered(); offered.Capabilities == nil {
		ctx, cancel := context.WithTimeout(ctx, describeWait)
		defer cancel()
		select {
		case <-e.attempted:
		case <-ctx.Done():
		}
	}
	offered, _ := e.offered()
	capabilities := rpc.Members(offered.Capabilities)
	maps.DeleteFunc(capabilities, func(name string, _ json.RawMessage) bool {
		return !slices.Contains([]string{"resources", "prompts", "completions", "logging"}, name)
	})
	offered.Capabilities, _ = json.Marshal(capabilities)
	return offered.Description
}

func (e extras) Handle(ctx context.Context, request *rpc.Request, notify rpc.Notify) (json.RawMessage, error) {
	switch request.Method {
	case "resources/subscribe":
		return e.subscribe(ctx, e.who.Token, textOf(request.Params, "uri"))
	case "resources/unsubscribe":
		return e.unsubscribe(ctx, e.who.Token, textOf(request.Params, "uri"))
	case "resources/list", "resources/templates/list", "resources/read", "prompts/list", "prompts/get", "completion/complete", "logging/setLevel":
		in, account, err := e.reach(e.who)
		if err != nil {
			return nil, err
		}
		return in.ask(ctx, account, request.Method, request.Params, notify)
	}
	return nil, rpc.NoMethod(request.Method)
}

func (e extras) subscribe(ctx context.Context, subscriber, uri string) (json.RawMessage, error) {
	in, account, err := e.reach(e.who)
	if err != nil {
		return nil, err
	}
	if uri == "" || !in.audience.subscribe(subscriber, uri) {
		return nil, rpc.Errorf(mcp.INVALID_PARAMS, "uri takes up to 4096 bytes, and a token may follow %d resources", maxSubscriptions)
	}
	result, err := in.ask(ctx, account, "resources/subscribe", rpc.With(nil, "uri", uri), nil)
	if err != nil {
		in.audience.unsubscribe(subscriber, uri)
	}
	return result, err
}

// unsubscribe tells the server only when the last subscriber has gone.
func (e extras) unsubscribe(ctx context.Context, subscriber, uri string) (json.RawMessage, error) {
	in, err := e.instanceFor(e.who)
	if err != nil {
		return nil, err
	}
	in.audience.unsubscribe(subscriber, uri)
	if running, _ := in.state(); !running || slices.Contains(in.audience.uris(), uri) {
		return json.RawMessage("{}"), nil
	}
	_, account, err := e.reach(e.who)
	if err != nil {
		return nil, err
	}
	return in.ask(ctx, account, "resources/unsubscribe", rpc.With(nil, "uri", uri), nil)
}

// Listen starts no server, but keeps one running while the caller follows its resources.
func (e extras) Listen(ctx context.Context, resources []string, notify rpc.Notify) {
	in, err := e.instanceFor(e.who)
	if err != nil {
		return
	}
	subscriber := e.who.Token
	if len(resources) > 0 {
		subscriber = rand.Text()
	}
	notes, leave := in.audience.join(subscriber)
	defer leave()
	resources = resources[:min(len(resources), maxSubscriptions)]
	defer func() {
		ctx, cancel := context.WithTimeout(e.ctx, time.Second)
		defer cancel()
		for _, uri := range resources {
			_, _ = e.unsubscribe(ctx, subscriber, uri)
		}
	}()
	for _, uri := range resources {
		_, _ = e.subscribe(ctx, subscriber, uri)
	}
	for touch := time.Tick(min(e.target.idle/2, 5*time.Second)); ; {
		select {
		case note := <-notes:
			notify(note.Method, note.Params)
		case <-touch:
			if in.audience.follows(subscriber) {
				e.keepRunning()
			}
		case <-ctx.Done():
			return
		case <-e.ctx.Done():
			return
		}
	}
}

func (e extras) keepRunning() {
	if in, account, err := e.reach(e.who); err == nil {
		if r, err := in.claim(account); err == nil {
			in.release(r)
		}
	}
}
