package hosted

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"comstar/internal/protocol/rpc"
)

// maxSubscriptions is how many resources one subscriber may follow on one server.
const maxSubscriptions = 256

// An audience is those who listen to one instance.
type audience struct {
	mu         sync.Mutex
	streams    map[*inbox]subscriber
	subscribed map[subscriber][]string // to resources
}

// A subscriber is a token, or one stateless stream.
type subscriber struct{ id, party string }

func (a *audience) join(ctx context.Context, who subscriber) (notes <-chan *note, leave func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.streams == nil {
		a.streams = map[*inbox]subscriber{}
	}
	stream := newInbox(ctx)
	a.streams[stream] = who
	return stream.notes, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.streams, stream)
	}
}

// tell passes on that a list or a resource has changed, and nothing else that the server said with it.
func (a *audience) tell(method string, params json.RawMessage) {
	switch method {
	case "notifications/prompts/list_changed", "notifications/resources/list_changed":
		a.trySend(rpc.Message{Method: method}, func(subscriber) bool { return true })
	case "notifications/resources/updated":
		uri := textOf(params, "uri")
		covers := func(followed string) bool {
			return uri == followed || strings.HasPrefix(uri, strings.TrimSuffix(followed, "/")+"/")
		}
		update := rpc.Message{Method: method, Params: rpc.With(nil, "uri", uri)}
		a.trySend(update, func(who subscriber) bool { return slices.ContainsFunc(a.subscribed[who], covers) })
	}
}

// tellLog passes on a log message, which does not say whose call it is about, to those who can learn nothing from it.
func (a *audience) tellLog(params json.RawMessage, served *callers) {
	a.trySend(rpc.Message{Method: "notifications/message", Params: params}, func(who subscriber) bool { return served.noneBut(who.party) })
}

// offer calls hears with the audience locked.
func (a *audience) trySend(message rpc.Message, hears func(subscriber) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for stream, who := range a.streams {
		if hears(who) {
			stream.trySend(message)
		}
	}
}

// subscribe returns false past the limit.
func (a *audience) subscribe(who subscriber, uri string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.subscribed == nil {
		a.subscribed = map[subscriber][]string{}
	}
	if uris := a.subscribed[who]; !slices.Contains(uris, uri) {
		if len(uris) >= maxSubscriptions || len(uri) > 4096 {
			return false
		}
		a.subscribed[who] = append(uris, uri)
	}
	return true
}

func (a *audience) unsubscribe(who subscriber, uri string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if left := slices.DeleteFunc(a.subscribed[who], func(followed string) bool { return followed == uri }); len(left) > 0 {
		a.subscribed[who] = left
	} else {
		delete(a.subscribed, who)
	}
}

func (a *audience) follows(who subscriber) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.subscribed[who]) > 0
}

// uris lists the resources that anyone follows.
func (a *audience) uris() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	all := slices.Concat(slices.Collect(maps.Values(a.subscribed))...)
	slices.Sort(all)
	return slices.Compact(all)
}

// parties lists those who follow any resource.
func (a *audience) parties() (parties []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for who := range a.subscribed {
		parties = append(parties, who.party)
	}
	return parties
}
