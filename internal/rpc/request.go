package rpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// bodyTimeout is how long a client has to send a request's body.
const bodyTimeout = 30 * time.Second

// A Request is a client's message, with the parts of its params that decide where it goes.
type Request struct {
	Message
	Body    []byte
	Session string
	Modern  bool // of a stateless revision, 2026-07-28 or later

	Name      string
	Arguments json.RawMessage

	params requestParams
}

type requestParams struct {
	Name            string                 `json:"name"`
	Arguments       json.RawMessage        `json:"arguments"`
	ProtocolVersion string                 `json:"protocolVersion"`
	RequestID       json.RawMessage        `json:"requestId"`
	Notifications   mcp.SubscriptionFilter `json:"notifications"`
	Meta            struct {
		Version      string          `json:"io.modelcontextprotocol/protocolVersion"`
		Capabilities json.RawMessage `json:"io.modelcontextprotocol/clientCapabilities"`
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
	body, err := readBody(w, r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		w.Header().Set("Connection", "close")
		http.Error(w, "a request may be at most 4 MiB", http.StatusRequestEntityTooLarge)
		return nil
	} else if err != nil {
		http.Error(w, "the request's body did not arrive whole within 30 s", http.StatusRequestTimeout)
		return nil
	}
	request, refusal := Parse(body)
	if refusal != nil {
		writeError(w, http.StatusBadRequest, request.ID, refusal)
		return nil
	}
	request.Session, request.Modern = session, request.Modern || modern
	return request
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > MaxRequest {
		return nil, &http.MaxBytesError{Limit: MaxRequest}
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxRequest))
	if err == nil {
		_ = control.SetReadDeadline(time.Time{})
	}
	return body, err
}

// Parse reads one message. With an error, the request still holds the id to answer to.
func Parse(body []byte) (*Request, *Error) {
	r := &Request{Body: body}
	err := json.Unmarshal(body, &r.Message)
	if _, syntax := errors.AsType[*json.SyntaxError](err); syntax {
		return r, Errorf(mcp.PARSE_ERROR, "the body is not JSON: %s", err)
	}
	goodID := r.ID == nil || r.ID[0] == '"' || r.ID[0] == '-' || (r.ID[0] >= '0' && r.ID[0] <= '9')
	if err != nil || r.JSONRPC != "2.0" || !goodID || (r.Method == "" && r.ID == nil) {
		r.ID = nil
		return r, Errorf(mcp.INVALID_REQUEST, "the body must be one JSON-RPC 2.0 message, not a batch, and its id text or a number")
	}
	if r.Params != nil {
		if err := json.Unmarshal(r.Params, &r.params); err != nil {
			return r, Errorf(mcp.INVALID_PARAMS, "the params are not valid: %s", err)
		}
	}
	r.Name, r.Arguments = r.params.Name, r.params.Arguments
	r.Modern = r.Version() != "" && !isLegacy(r.Version())
	return r, nil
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
			if err != nil || decoder.Decode(new(json.RawMessage)) != nil || (decisive && (seen[folded] || name != folded)) {
				return Errorf(mcp.INVALID_REQUEST, "the member %.64q is repeated, or in the wrong letter case", name)
			}
			seen[folded] = true
		}
	}
	return nil
}
