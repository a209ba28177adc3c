package router

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/caller"
	"comstar/internal/rpc"
	"comstar/internal/tool"
)

// Serve answers /mcp, /mcp/ID and /mcp/ID/ROOM for a caller who has been identified.
func (r *Router) Serve(w http.ResponseWriter, req *http.Request, who caller.Caller) {
	address := strings.Trim(strings.TrimPrefix(req.URL.Path, "/mcp"), "/")
	e, status := r.endpoint(who, address)
	if e == nil {
		http.Error(w, map[int]string{
			http.StatusForbidden: "this token may not use that provider or room",
			http.StatusNotFound:  "there is no such provider or room; /mcp serves every tool that this token may use",
		}[status], status)
		return
	}
	request := rpc.Read(w, req)
	if request == nil {
		return
	}
	ctx, done := r.inFlight.Track(req.Context(), who.Token+"/"+address, request)
	defer done()
	if request.Listens(req.Method) {
		if !r.streams.take(who.Token) {
			http.Error(w, "this token has too many streams open; close some", http.StatusTooManyRequests)
			return
		}
		defer r.streams.release(who.Token)
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(r.draining, cancel)()
	}
	rpc.Answer(w, req.WithContext(ctx), request, e)
}

// An endpoint is one URL as one caller sees it.
type endpoint struct {
	router   *Router
	who      caller.Caller
	provider *Provider // nil on /mcp
	room     string    // set when the URL names the room
}

func (r *Router) endpoint(who caller.Caller, address string) (*endpoint, int) {
	e := &endpoint{router: r, who: who}
	if address == "" {
		return e, 0
	}
	id, room, _ := strings.Cut(address, "/")
	if room = caller.RoomKey(room); room != "" && !who.Reaches(room) {
		return nil, http.StatusForbidden
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	if e.provider = r.providers[id+"/"+room]; e.provider == nil {
		e.provider, e.room = r.providers[id], room
	}
	switch p := e.provider; {
	case p == nil:
		return nil, http.StatusNotFound
	case !r.permits(who, p):
		return nil, http.StatusForbidden
	case e.room != "" && (p.Rooms == nil || !p.Rooms.Has(room)):
		return nil, http.StatusNotFound
	}
	return e, 0
}

func (e *endpoint) Describe(context.Context) rpc.Description {
	return rpc.Description{Capabilities: json.RawMessage(`{"tools":{"listChanged":true}}`)}
}

func (e *endpoint) Handle(ctx context.Context, request *rpc.Request, notify rpc.Notify) (json.RawMessage, error) {
	switch request.Method {
	case "tools/list":
		return json.Marshal(struct {
			Tools []tool.Listing `json:"tools"`
		}{e.tools()})
	case "tools/call":
		result, err := e.call(ctx, tool.Call{
			Caller: e.who, Tool: request.Name, Room: e.room, Arguments: request.Arguments, Params: request.Params, Notify: notify,
		})
		return json.RawMessage(result), err
	}
	return nil, rpc.NoMethod(request.Method)
}

func (e *endpoint) tools() []tool.Listing {
	if e.provider == nil {
		return e.router.Tools(e.who)
	}
	listings := []tool.Listing{}
	for _, listing := range e.provider.Tools {
		if e.provider.Rooms != nil && e.room == "" {
			listing = listing.WithInput(roomArgument)
		}
		listings = append(listings, listing)
	}
	return listings
}

func (e *endpoint) call(ctx context.Context, call tool.Call) (tool.Result, error) {
	if e.provider == nil {
		return e.router.Call(ctx, call)
	}
	listing, ok := e.provider.find(call.Tool)
	if !ok {
		return nil, noTool(call.Tool)
	}
	return e.router.run(ctx, route{e.provider, listing}, call)
}

func (e *endpoint) Listen(ctx context.Context, _ []string, notify rpc.Notify) {
	for changed := e.router.changed.Next(); ; {
		select {
		case <-changed:
			changed = e.router.changed.Next()
			notify(mcp.MethodNotificationToolsListChanged, nil)
		case <-ctx.Done():
			return
		}
	}
}
