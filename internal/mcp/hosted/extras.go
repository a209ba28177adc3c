package hosted

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
)

// describeWait is how long a handshake waits for a server that has never described itself.
const describeWait = 3 * time.Second

// extras is all that a provider offers one caller besides tools.
type extras struct {
	*provider
	who caller.Caller
}

func (e extras) Describe(ctx context.Context) rpc.Description {
	if offered, _ := e.currentCatalog(); offered.Capabilities == nil {
		ctx, cancel := context.WithTimeout(ctx, describeWait)
		defer cancel()
		select {
		case <-e.attempted:
		case <-ctx.Done():
		}
	}
	offered, _ := e.currentCatalog()
	capabilities := rpc.Members(offered.Capabilities)
	maps.DeleteFunc(capabilities, func(name string, _ json.RawMessage) bool {
		return !slices.Contains([]string{"resources", "prompts", "completions", "logging"}, name)
	})
	offered.Capabilities, _ = json.Marshal(capabilities)
	return offered.Description
}

func (e extras) Handle(ctx context.Context, asked *rpc.Request, notify rpc.Notify) (json.RawMessage, error) {
	switch asked.Method {
	case "resources/subscribe":
		return e.subscribe(ctx, e.subscriber(), textOf(asked.Params, "uri"))
	case "resources/unsubscribe":
		return e.unsubscribe(ctx, e.subscriber(), textOf(asked.Params, "uri"))
	case "resources/list", "resources/templates/list", "resources/read", "prompts/list", "prompts/get", "completion/complete",
		"logging/setLevel":
		in, account, err := e.reach(e.who)
		if err != nil {
			return nil, err
		}
		return in.ask(ctx, request{party: partyOf(e.who), account: account, method: asked.Method, params: asked.Params, notify: notify})
	}
	return nil, rpc.NoMethod(asked.Method)
}

func (e extras) subscriber() subscriber { return subscriber{id: e.who.Token, party: partyOf(e.who)} }

func (e extras) subscribe(ctx context.Context, who subscriber, uri string) (json.RawMessage, error) {
	in, account, err := e.reach(e.who)
	if err != nil {
		return nil, err
	}
	if uri == "" || !in.audience.subscribe(who, uri) {
		return nil, rpc.Errorf(mcp.INVALID_PARAMS, "uri takes up to 4096 bytes, and a token may follow %d resources", maxSubscriptions)
	}
	result, err := in.ask(ctx, request{
		party: who.party, account: account, method: "resources/subscribe", params: rpc.With(nil, "uri", uri),
	})
	if err != nil {
		in.audience.unsubscribe(who, uri)
	}
	return result, err
}

// unsubscribe tells the server only when the last subscriber has gone.
func (e extras) unsubscribe(ctx context.Context, who subscriber, uri string) (json.RawMessage, error) {
	in, err := e.instanceFor(e.who)
	if err != nil {
		return nil, err
	}
	in.audience.unsubscribe(who, uri)
	if running, _ := in.state(); !running || slices.Contains(in.audience.uris(), uri) {
		return json.RawMessage("{}"), nil
	}
	_, account, err := e.reach(e.who)
	if err != nil {
		return nil, err
	}
	return in.ask(ctx, request{party: who.party, account: account, method: "resources/unsubscribe", params: rpc.With(nil, "uri", uri)})
}

// Listen starts no server, but keeps one running while the caller follows its resources.
func (e extras) Listen(ctx context.Context, resources []string, notify rpc.Notify) {
	in, err := e.instanceFor(e.who)
	if err != nil {
		return
	}
	who := e.subscriber()
	if len(resources) > 0 {
		who.id = rand.Text()
	}
	notes, leave := in.audience.join(ctx, who)
	defer leave()
	resources = resources[:min(len(resources), maxSubscriptions)]
	defer func() {
		ctx, cancel := context.WithTimeout(e.ctx, time.Second)
		defer cancel()
		for _, uri := range resources {
			_, _ = e.unsubscribe(ctx, who, uri)
		}
	}()
	for _, uri := range resources {
		_, _ = e.subscribe(ctx, who, uri)
	}
	for touch := time.Tick(min(e.target.idle/2, 5*time.Second)); ; {
		select {
		case note := <-notes:
			notify(note.Method, note.Params)
			note.room.Release()
		case <-touch:
			if in.audience.follows(who) {
				e.keepRunning()
			}
		case <-ctx.Done():
			return
		case <-e.ctx.Done():
			if e.successor == nil {
				return
			}
			e.provider = e.successor
			if in.audience.follows(who) {
				e.keepRunning()
			}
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
