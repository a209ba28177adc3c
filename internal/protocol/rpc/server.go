package rpc

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/build"
	"comstar/internal/platform/wakeup"
)

// A Server is what lies behind one MCP URL, for one caller.
type Server interface {
	// Describe says what the server offers, without waiting long.
	Describe(context.Context) Description
	// Handle answers any request but the handshake. Errors other than *Error are internal ones.
	Handle(context.Context, *Request, Notify) (json.RawMessage, error)
	// Listen sends the notifications that belong to no request, until the
	// context ends. Resources are those whose updates a stateless client asked for.
	Listen(ctx context.Context, resources []string, notify Notify)
}

// A Description is what a server tells a client at the start.
type Description struct {
	Capabilities json.RawMessage `json:"capabilities"`
	Instructions string          `json:"instructions,omitempty"`
}

// Answer serves one request. It hands out session ids but keeps no record of
// them, so a client carries on across a restart.
func Answer(w http.ResponseWriter, r *http.Request, request *Request, server Server) {
	out := &reply{w: w}
	switch refusal := request.checkRevision(r.Header); {
	case refusal != nil:
		writeError(w, http.StatusBadRequest, request.ID, refusal)
	case r.Method == http.MethodGet && !request.Modern:
		listen(r.Context(), out, func(ctx context.Context) { server.Listen(ctx, nil, out.notify) })
		out.finish(0, nil)
	case r.Method == http.MethodDelete && !request.Modern:
		w.WriteHeader(http.StatusOK)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		w.WriteHeader(http.StatusMethodNotAllowed)
	case request.ID == nil || request.Method == "":
		w.WriteHeader(http.StatusAccepted)
	default:
		if request.Method == "tools/call" && strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
			stop := out.breakSilences()
			defer stop()
		}
		result, err := dispatch(r.Context(), request, server, out)
		out.finish(request.response(result, err))
	}
}

// Respond answers a request with a result or an error that is already at hand.
func Respond(w http.ResponseWriter, request *Request, result json.RawMessage, err error) {
	(&reply{w: w}).finish(request.response(result, err))
}

// Response is the JSON-RPC message that gives the request this result or error.
func (r *Request) Response(result json.RawMessage, err error) []byte {
	_, message := r.response(result, err)
	return bytes.Join(message, nil)
}

// RespondInStream is Respond for a response that has started as an event stream.
func RespondInStream(w http.ResponseWriter, request *Request, result json.RawMessage, err error) {
	(&reply{w: w, streaming: true}).finish(request.response(result, err))
}

func dispatch(ctx context.Context, request *Request, server Server, out *reply) (json.RawMessage, error) {
	type handshake struct {
		Description
		Version  string              `json:"protocolVersion,omitempty"`
		Versions []string            `json:"supportedVersions,omitempty"`
		Server   *mcp.Implementation `json:"serverInfo,omitempty"`
	}
	switch method, modern := request.Method, request.Modern; {
	case method == "initialize" && !modern:
		out.w.Header().Set(mcp.HeaderSessionID, rand.Text())
		return json.Marshal(handshake{
			Description: server.Describe(ctx),
			Version:     mcp.NegotiateLegacyVersion(request.params.ProtocolVersion),
			Server:      &mcp.Implementation{Name: "comstar", Version: build.Version},
		})
	case method == "ping" && !modern:
		return json.RawMessage("{}"), nil
	case method == "server/discover" && modern:
		return json.Marshal(handshake{Description: server.Describe(ctx), Versions: mcp.ValidProtocolVersions})
	case method == "subscriptions/listen" && modern:
		return subscribe(ctx, request, server, out)
	case slices.Contains([]string{"initialize", "ping", "server/discover", "subscriptions/listen"}, method):
		return nil, NoMethod(method)
	}
	return server.Handle(ctx, request, out.notify)
}

func (r *Request) response(result json.RawMessage, err error) (status int, message pieces) {
	if err != nil {
		refusal := Errorf(mcp.INTERNAL_ERROR, "%s", err)
		errors.As(err, &refusal)
		if r.Modern && refusal.Code == mcp.METHOD_NOT_FOUND {
			return http.StatusNotFound, errorResponse(r.ID, refusal)
		}
		return http.StatusOK, errorResponse(r.ID, refusal)
	}
	if r.Modern {
		members := `"resultType":"complete"`
		if strings.HasSuffix(r.Method, "/list") || r.Method == "resources/read" || r.Method == "server/discover" {
			members += `,"ttlMs":0,"cacheScope":"private"`
		}
		if r.Method == "server/discover" {
			members += `,"_meta":` + string(With(nil, mcp.MetaKeyServerInfo, mcp.Implementation{Name: "comstar", Version: build.Version}))
		}
		return http.StatusOK, resultResponse(r.ID, prepend(members, result))
	}
	return http.StatusOK, resultResponse(r.ID, pieces{result})
}

// subscribe serves subscriptions/listen: only what was asked for, each tagged with the request's id.
func subscribe(ctx context.Context, request *Request, server Server, out *reply) (json.RawMessage, error) {
	wanted := request.params.Notifications
	tagged := func(params json.RawMessage) json.RawMessage {
		return With(params, "_meta", With(Members(params)["_meta"], mcp.MetaKeySubscriptionID, request.ID))
	}
	passes := map[string]bool{
		mcp.MethodNotificationToolsListChanged:     wanted.ToolsListChanged,
		mcp.MethodNotificationPromptsListChanged:   wanted.PromptsListChanged,
		mcp.MethodNotificationResourcesListChanged: wanted.ResourcesListChanged,
		mcp.MethodNotificationResourceUpdated:      len(wanted.ResourceSubscriptions) > 0,
	}
	out.notify(mcp.MethodNotificationSubscriptionsAcknowledged, tagged(With(nil, "notifications", wanted)))
	if !wanted.IsEmpty() {
		listen(ctx, out, func(ctx context.Context) {
			server.Listen(ctx, wanted.ResourceSubscriptions, func(method string, params json.RawMessage) {
				if passes[method] {
					out.notify(method, tagged(params))
				}
			})
		})
	}
	return tagged(nil), nil
}

func listen(ctx context.Context, out *reply, run func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for ctx.Err() == nil {
			out.keepAlive()
			wakeup.Sleep(ctx, 25*time.Second)
		}
	})
	run(ctx)
	cancel()
	beating.Wait()
}

// RefuseOldTransport answers a GET that follows no handshake, and reports whether it did.
// Its client speaks HTTP+SSE, and would wait for an endpoint event.
func RefuseOldTransport(w http.ResponseWriter, r *http.Request) bool {
	known := r.Header.Get(mcp.HeaderSessionID) + r.Header.Get(mcp.HeaderProtocolVersion) + r.Header.Get("Last-Event-Id")
	if r.Method != http.MethodGet || known != "" {
		return false
	}
	w.Header().Set("Allow", http.MethodPost)
	http.Error(w, "this is MCP over Streamable HTTP, not the older SSE transport; choose HTTP in the client, or use `comstar stdio`",
		http.StatusMethodNotAllowed)
	return true
}

// Listens reports whether the request opens a stream that stays open.
func (r *Request) Listens(httpMethod string) bool {
	return httpMethod == http.MethodGet || r.Method == "subscriptions/listen"
}
