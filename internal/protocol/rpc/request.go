package rpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// requestCopies is how often a request is in memory: as it came, taken apart, and as it is sent on.
const requestCopies = 3

// A Request is a client's message, with the parts of its params that decide where it goes.
type Request struct {
	Message
	Body    []byte
	Batch   []Span // if set, the request is only these messages, for [AnswerBatch]
	Session string
	Modern  bool // of a stateless revision, 2026-07-28 or later

	Name      string
	Arguments json.RawMessage

	params requestParams
}

type requestParams struct {
	Name            string                 `json:"name"`
	Arguments       Span                   `json:"arguments"`
	ProtocolVersion string                 `json:"protocolVersion"`
	RequestID       Span                   `json:"requestId"`
	Notifications   mcp.SubscriptionFilter `json:"notifications"`
	Meta            struct {
		Version       string `json:"io.modelcontextprotocol/protocolVersion"`
		Capabilities  Span   `json:"io.modelcontextprotocol/clientCapabilities"`
		ProgressToken Span   `json:"progressToken"`
	} `json:"_meta"`
}

// Read takes the message out of an HTTP request; only a POST has one. When it
// returns nil, it has refused the request.
func Read(w http.ResponseWriter, r *http.Request) *Request {
	version := r.Header.Get(mcp.HeaderProtocolVersion)
	session, modern := r.Header.Get(mcp.HeaderSessionID), mcp.IsModernProtocol(version)
	if r.Method != http.MethodPost {
		return &Request{Session: session, Modern: modern}
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		http.Error(w, "send Content-Type: application/json", http.StatusUnsupportedMediaType)
		return nil
	}
	body, shape, ok := ReadBody(w, r, requestCopies)
	if !ok {
		return nil
	}
	if IsBatch(body) {
		messages, refusal := SplitBatch(body, version)
		if refusal != nil {
			writeError(w, http.StatusBadRequest, nil, refusal)
			return nil
		}
		return &Request{Batch: messages, Session: session}
	}
	request, refusal := parse(body, shape)
	if refusal != nil {
		writeError(w, http.StatusBadRequest, request.ID, refusal)
		return nil
	}
	request.Session, request.Modern = session, request.Modern || modern
	return request
}

// Parse reads one message, whose parts are slices of body. With an error, the request still holds the id to answer to.
func Parse(body []byte) (*Request, *Error) { return parse(body, Measure(body)) }

func parse(body []byte, shape Shape) (*Request, *Error) {
	message, err := ParseMessage(body)
	r := &Request{Message: message, Body: body}
	if _, syntax := errors.AsType[*json.SyntaxError](err); syntax {
		return r, Errorf(mcp.PARSE_ERROR, "the body is not JSON: %s", err)
	}
	goodID := r.ID == nil || r.ID[0] == '"' || r.ID[0] == '-' || (r.ID[0] >= '0' && r.ID[0] <= '9')
	if err != nil || r.JSONRPC != "2.0" || !goodID || (r.Method == "" && r.ID == nil) {
		r.ID = nil
		return r, Errorf(mcp.INVALID_REQUEST, "a message must be a JSON-RPC 2.0 object, and its id text or a number")
	}
	if len(r.ID) > maxLabel {
		r.ID = nil
		return r, Errorf(mcp.INVALID_REQUEST, "a request's id may be at most 1 KiB")
	}
	if refusal := shape.refusal(); refusal != nil {
		return r, refusal
	}
	if r.Params != nil {
		if err := json.Unmarshal(r.Params, &r.params); err != nil {
			return r, Errorf(mcp.INVALID_PARAMS, "the params are not valid: %.300s", err)
		}
	}
	if max(len(r.Method), len(r.params.Name), len(r.params.Meta.ProgressToken)) > maxLabel {
		return r, Errorf(mcp.INVALID_REQUEST, "a request's method, name and progress token may each be at most 1 KiB")
	}
	r.Name, r.Arguments = r.params.Name, json.RawMessage(r.params.Arguments)
	r.Modern = r.Version() != "" && !isLegacy(r.Version())
	return r, nil
}

// refusal is nil if a request may have this shape.
func (s Shape) refusal() *Error {
	if s.Values <= maxValues && s.Depth <= maxDepth {
		return nil
	}
	return Errorf(mcp.INVALID_REQUEST, "a request may hold at most 100,000 JSON values, nested 200 deep; send less at a time, or as text")
}

// Version is the revision that a stateless request names.
func (r *Request) Version() string { return r.params.Meta.Version }

func isLegacy(version string) bool {
	return mcp.IsValidProtocolVersion(version) && !mcp.IsModernProtocol(version)
}

// checkRevision holds a request to the rules of the revision that it names.
func (r *Request) checkRevision(header http.Header) *Error {
	version, inBody := header.Get(mcp.HeaderProtocolVersion), r.params.Meta.Version
	switch {
	case !r.Modern && (version == "" || isLegacy(version) || r.Method == "initialize"):
		return nil
	case r.Modern && r.ID == nil:
		return nil
	case r.Modern && (inBody == "" || r.params.Meta.Capabilities == nil):
		return Errorf(mcp.INVALID_PARAMS, "_meta must hold %s and %s", mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientCapabilities)
	case r.Modern && version != inBody:
		return Errorf(mcp.HEADER_MISMATCH, "the %s header must match the version in _meta", mcp.HeaderProtocolVersion)
	case !mcp.IsValidProtocolVersion(version):
		refusal := Errorf(mcp.UNSUPPORTED_PROTOCOL_VERSION, "unsupported protocol version %.32q", version)
		refusal.Data, _ = json.Marshal(struct {
			Supported []string `json:"supported"`
			Requested string   `json:"requested"`
		}{mcp.ValidProtocolVersions, version})
		return refusal
	}
	if err := mcp.ValidateStandardHeaders(header.Get, version, mcp.MCPMethod(r.Method), r.Params); err != nil {
		return Errorf(mcp.HEADER_MISMATCH, "%s", err)
	}
	return nil
}

// Unambiguous refuses a message that another JSON reader might take differently,
// since Go's matches names in any letter case and keeps the last of two.
func (r *Request) Unambiguous() error {
	for _, object := range [][]byte{r.Body, r.Params} {
		decoder, seen := json.NewDecoder(bytes.NewReader(object)), map[string]bool{}
		for _, _ = decoder.Token(); decoder.More(); {
			token, err := decoder.Token()
			name, _ := token.(string)
			folded := strings.ToLower(strings.ToUpper(name))
			decisive := folded == "id" || folded == "method" || folded == "params" || folded == "name" || folded == "arguments"
			if err != nil || decoder.Decode(new(Span)) != nil || (decisive && (seen[folded] || name != folded)) {
				return Errorf(mcp.INVALID_REQUEST, "the member %.64q is repeated, or in the wrong letter case", name)
			}
			seen[folded] = true
		}
	}
	return nil
}
