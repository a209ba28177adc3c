package hosted

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"comstar/internal/rpc"
)

// maxSubscriptions is how many resources one subscriber may follow on one server.
const maxSubscriptions = 256

// An audience is those who listen to one instance. A subscriber is a token, or one stateless stream.
type audience struct {
	mu         sync.Mutex
	streams    map[chan rpc.Message]string // to the subscriber
	subscribed map[string][]string         // a subscriber's resources
}

func (a *audience) join(subscriber string) (notes chan rpc.Message, leave func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.streams == nil {
		a.streams = map[chan rpc.Message]string{}
	}
	notes = make(chan rpc.Message, queuedNotes)
	a.streams[notes] = subscriber
	return notes, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.streams, notes)
	}
}

func (a *audience) tell(method string, params json.RawMessage) {
	update := method == "notifications/resources/updated"
	if !update && method != "notifications/message" && !strings.HasSuffix(method, "/list_changed") {
		return
	}
	uri := textOf(params, "uri")
	covers := func(followed string) bool {
		return uri == followed || strings.HasPrefix(uri, strings.TrimSuffix(followed, "/")+"/")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for notes, subscriber := range a.streams {
		if !update || slices.ContainsFunc(a.subscribed[subscriber], covers) {
			offer(notes, rpc.Message{Method: method, Params: params})
		}
	}
}

// subscribe returns false past the limit.
func (a *audience) subscribe(subscriber, uri string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.subscribed == nil {
		a.subscribed = map[string][]string{}
	}
	if uris := a.subscribed[subscriber]; !slices.Contains(uris, uri) {
		if len(uris) >= maxSubscriptions || len(uri) > 4096 {
			return false
		}
		a.subscribed[subscriber] = append(uris, uri)
	}
	return true
}

func (a *audience) unsubscribe(subscriber, uri string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if left := slices.DeleteFunc(a.subscribed[subscriber], func(followed string) bool { return followed == uri }); len(left) > 0 {
		a.subscribed[subscriber] = left
	} else {
		delete(a.subscribed, subscriber)
	}
}

func (a *audience) follows(subscriber string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.subscribed[subscriber]) > 0
}

// uris lists the resources that anyone follows.
func (a *audience) uris() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	all := slices.Concat(slices.Collect(maps.Values(a.subscribed))...)
	slices.Sort(all)
	return slices.Compact(all)
}
