package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/platform/child"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/rpc"
)

// maxReopenWait is the longest wait before a stream of notifications is opened again.
const maxReopenWait = 5 * time.Second

// keepOpen runs a stream again whenever it ends, until it returns an error or the context ends.
func keepOpen(ctx context.Context, stream func() error) error {
	backoff := child.Backoff{Max: maxReopenWait}
	for {
		began := time.Now()
		if err := stream(); err != nil {
			return err
		}
		if !wakeup.Sleep(ctx, backoff.After(time.Since(began))) {
			return ctx.Err()
		}
	}
}

// listsMayHaveChanged makes up for what was missed while no stream was open.
func (c *client) listsMayHaveChanged() {
	for _, list := range []string{"tools", "prompts", "resources"} {
		c.broadcast("notifications/"+list+"/list_changed", nil)
	}
}

// keepListening holds a stateless server's subscriptions/listen open, unless the server refuses it for good.
// Opened is called at each acknowledgement.
func (c *client) keepListening(ctx context.Context, wanted any, opened func(again bool)) error {
	again := false
	return keepOpen(ctx, func() error {
		_, err := c.ask(ctx, "subscriptions/listen", rpc.With(nil, "notifications", wanted), func(method string, _ json.RawMessage) {
			if method == mcp.MethodNotificationSubscriptionsAcknowledged {
				opened(again)
			}
		})
		again = true
		refusal, refused := errors.AsType[*rpc.Error](err)
		if refused && (refusal.Code == mcp.METHOD_NOT_FOUND || refusal.Code == mcp.INVALID_PARAMS) {
			return refusal
		}
		return nil
	})
}

// followLists listens for changes to a stateless server's lists.
func (c *client) followLists() {
	wanted := json.RawMessage(`{"toolsListChanged":true,"promptsListChanged":true,"resourcesListChanged":true}`)
	_ = c.keepListening(c.ctx, wanted, func(again bool) {
		if again {
			c.listsMayHaveChanged()
		}
	})
}

// followed are the resources that a stateless server is asked about, each on a subscription of its own.
type followed struct {
	mu    sync.Mutex
	stops map[string]context.CancelFunc // by URI
}

// add returns a nil context if the resource is followed already.
func (f *followed) add(parent context.Context, uri string) (context.Context, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.stops[uri] != nil:
		return nil, nil
	case len(f.stops) >= maxSubscriptions:
		return nil, rpc.Errorf(mcp.INVALID_PARAMS, "this server's callers already follow %d resources; unsubscribe from one",
			maxSubscriptions)
	case f.stops == nil:
		f.stops = map[string]context.CancelFunc{}
	}
	ctx, stop := context.WithCancel(parent)
	f.stops[uri] = stop
	return ctx, nil
}

func (f *followed) remove(uri string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if stop := f.stops[uri]; stop != nil {
		stop()
		delete(f.stops, uri)
	}
}

// follow is resources/subscribe for a stateless server. It returns once the server has acknowledged it.
func (r *run) follow(ctx context.Context, uri string) error {
	following, err := r.followed.add(r.ctx, uri)
	if following == nil {
		return err
	}
	outcome := make(chan error, 1)
	r.spawn(func() {
		wanted := rpc.With(nil, "resourceSubscriptions", []string{uri})
		trySend(outcome, r.keepListening(following, wanted, func(again bool) {
			trySend(outcome, nil)
			if again {
				r.broadcast("notifications/resources/updated", rpc.With(nil, "uri", uri))
			}
		}))
	})
	select {
	case err = <-outcome:
	case <-ctx.Done():
		err = ctx.Err()
	case <-r.ctx.Done():
		err = context.Cause(r.ctx)
	}
	if err != nil {
		r.followed.remove(uri)
	}
	return err
}

var errNoStream = errors.New("the server offers no stream of notifications")

// listen holds a session's GET stream open. It returns errSessionLost if the session ends under it.
func (r *remote) listen() error {
	ctx, opened, again := r.client.ctx, false, false
	return keepOpen(ctx, func() error {
		defer func() { again = true }()
		request, session := r.request(ctx, http.MethodGet, nil)
		if session == "" {
			return errNoStream
		}
		response, err := r.roundTrip(request)
		if err != nil {
			return nil //nolint:nilerr // the server may come back
		}
		defer response.Body.Close()
		status := response.StatusCode
		switch {
		case status == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
			opened = true
			if again {
				r.client.listsMayHaveChanged()
			}
			_ = r.read(response, nil)
		case !opened &&
			slices.Contains([]int{http.StatusOK, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, status):
			return errNoStream
		case status == http.StatusBadRequest || status == http.StatusNotFound:
			if pinged, _ := r.ping(ctx); pinged == status {
				return errSessionLost
			}
		}
		return nil
	})
}
