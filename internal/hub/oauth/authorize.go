package oauth

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	// RequestLife is how long the owner has to log in, and then to answer.
	RequestLife = 30 * time.Minute
	// MaxQuery bounds an authorization request, which waits in a cookie while the owner logs in.
	MaxQuery = 3840
)

// A Request is an authorization request that has been checked, and that the owner has yet to answer.
type Request struct {
	Name        string // the client's own claim
	Publisher   string // the host of its metadata document, if it has one
	Destination Destination
	Audience    string // the path that it asks for
	Sealed      string // all the rest, for a form's field: what is approved is then what was shown

	ClientID  string
	Redirect  string
	State     string
	Challenge string
	Issuer    string
	Expires   time.Time
}

// authorize sends a browser on to the console. A stranger's request goes no further, so it makes the hub fetch nothing.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	request, refused := s.readRequest(r, false)
	switch {
	case refused == nil:
		http.Redirect(w, r, request.Issuer+ApprovalPath+"?"+r.URL.Query().Encode(), http.StatusSeeOther)
	case request.Destination.Place == Loopback: // anyone can register, so to tell a site would be an open redirect
		http.Redirect(w, r, request.answer(url.Values{"error": {refused.Code}, "error_description": {refused.Description}}), http.StatusSeeOther)
	default:
		http.Error(w, "comstar cannot let this client log in: "+refused.Description+" ("+refused.Code+")", refused.status)
	}
}

// Review checks the request that a logged-in owner's browser has brought to [ApprovalPath].
func (s *Server) Review(r *http.Request) (Request, error) {
	request, refused := s.readRequest(r, true)
	if refused != nil {
		return Request{}, refused
	}
	content, _ := json.Marshal(request)
	request.Sealed = s.sealer.seal(pending, content)
	return request, nil
}

// readRequest sets Destination, even with a refusal, once the redirect URI is known to be the client's.
func (s *Server) readRequest(r *http.Request, mayFetch bool) (request Request, refused *refusal) {
	query := r.URL.Query()
	if len(query.Encode()) > MaxQuery {
		return request, refuse("invalid_request", "the request is over %d bytes", MaxQuery)
	}
	if refused := checkOnce(query); refused != nil {
		return request, refused
	}
	request = Request{ClientID: query.Get("client_id"), State: query.Get("state"), Expires: s.clock.now().Add(RequestLife)}
	request.Issuer, refused = s.issuer(r)
	if refused != nil {
		return request, refused
	}
	var c client
	if isDocument(request.ClientID) {
		request.Publisher, refused = publisherOf(request.ClientID)
		if refused != nil {
			return request, refused
		}
		if !mayFetch {
			return request, request.readTerms(query)
		}
		c, refused = s.published(r.Context(), request.ClientID)
	} else {
		c, refused = s.registered(request.ClientID)
	}
	if refused != nil {
		return request, refused
	}
	request.Name = cmp.Or(c.Name, "Unnamed client")
	if refused := request.readRedirect(query.Get("redirect_uri"), c.Redirects); refused != nil {
		return request, refused
	}
	return request, request.readTerms(query)
}

func checkOnce(parameters url.Values) *refusal {
	for name, values := range parameters {
		if len(values) > 1 && name == "resource" {
			return refuse("invalid_target", "ask for one resource at a time")
		} else if len(values) > 1 {
			return refuse("invalid_request", "a parameter is given twice")
		}
	}
	return nil
}

func (q *Request) readRedirect(asked string, registered []string) (refused *refusal) {
	if asked == "" && len(registered) == 1 {
		asked = registered[0]
	}
	if !slices.ContainsFunc(registered, func(known string) bool { return sameRedirect(known, asked) }) {
		return refuse("invalid_request", "the redirect_uri is not one that the client registered; remove the hub from it, and add it again")
	}
	q.Redirect = asked
	q.Destination, refused = destinationOf(asked, q.Issuer)
	return refused
}

// readTerms ignores any scope.
func (q *Request) readTerms(query url.Values) (refused *refusal) {
	if query.Get("response_type") != "code" {
		return refuse("unsupported_response_type", "response_type must be code")
	}
	q.Challenge = query.Get("code_challenge")
	hash, err := encoding.DecodeString(q.Challenge)
	if err != nil || len(hash) != sha256.Size || query.Get("code_challenge_method") != "S256" {
		return refuse("invalid_request", "PKCE is required: send a code_challenge, with code_challenge_method S256")
	}
	q.Audience, refused = audienceOf(cmp.Or(query.Get("resource"), q.Issuer), q.Issuer)
	return refused
}

// Room is the room in an audience of the form /mcp/ID/ROOM, or "".
func (q *Request) Room() string {
	address := strings.TrimPrefix(q.Audience, wholeHub)
	_, room, _ := strings.Cut(strings.TrimPrefix(address, "/"), "/")
	return room
}

// answer is the URL that takes a browser back to the client.
func (q *Request) answer(parameters url.Values) string {
	parameters.Set("iss", q.Issuer)
	if q.State != "" {
		parameters.Set("state", q.State)
	}
	if strings.Contains(q.Redirect, "?") {
		return q.Redirect + "&" + parameters.Encode()
	}
	return q.Redirect + "?" + parameters.Encode()
}

// Denial is the URL that tells the client that the owner said no.
func (q *Request) Denial() string {
	return q.answer(url.Values{"error": {"access_denied"}, "error_description": {"the hub's owner said no"}})
}

// Unseal returns the request whose Sealed field this was.
func (s *Server) Unseal(field string) (Request, error) {
	var request Request
	content, ok := s.sealer.open(pending, field)
	if !ok || json.Unmarshal(content, &request) != nil || s.clock.now().After(request.Expires) {
		return Request{}, errors.New("the request is damaged, or over 30 minutes old; start again from the client")
	}
	request.Sealed = field
	return request, nil
}
