package oauth

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"comstar/internal/hub/fetch"
)

// A document is a client ID metadata document: a registration that the client publishes at the URL that is its id.
type document struct {
	clientMetadata
	OtherAuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

func isDocument(id string) bool { return strings.HasPrefix(id, "https://") }

// publisherOf checks a document's URL, and returns its host.
func publisherOf(id string) (string, *refusal) {
	u, err := url.Parse(id)
	if err != nil || len(id) > maxClientID || u.String() != id || u.User != nil || u.Fragment != "" || u.Hostname() == "" ||
		len(u.Path) < 2 || path.Clean(u.Path) != strings.TrimSuffix(u.Path, "/") {
		return "", refuse("invalid_client", "a client_id that is a URL must be in ASCII, with a path, and no user, fragment or dot segment")
	}
	return strings.ToLower(u.Host), nil
}

// published fetches a client's document. It is needed only to approve, so it is not kept.
func (s *Server) published(ctx context.Context, id string) (client, *refusal) {
	if !s.fetches.Allow() {
		return client{}, refuse("temporarily_unavailable", "too many clients are asking at once; load the page again in a moment")
	}
	ctx, cancel := context.WithTimeout(ctx, fetch.AnswerTime)
	defer cancel()
	response, err := s.Fetch.Open(ctx, fetch.Request{URL: id, Header: http.Header{"Accept": {"application/json"}}})
	if err != nil {
		return client{}, refuse("invalid_client", "read the client's metadata document: %v", err)
	}
	defer response.Body.Close()
	if response.URL.String() != id { // else any open redirect would lend its site's name
		return client{}, refuse("invalid_client", "the client's metadata document redirects; its maker must serve it at the client_id")
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return client{}, refuse("invalid_client", "read the client's metadata document: %v", err)
	}
	return parseDocument(id, body)
}

func parseDocument(id string, body []byte) (client, *refusal) {
	var d document
	var problem string
	switch {
	case len(body) > maxBody:
		problem = "is over 16 KiB"
	case json.Unmarshal(body, &d) != nil:
		problem = "is not the JSON of a registration"
	case d.ID != id:
		problem = "has a client_id other than its own URL"
	case tidyName(d.Name) == "" || len(d.Redirects) == 0:
		problem = "lacks client_name or redirect_uris"
	case d.AuthMethod != "" && d.AuthMethod != "none" && !slices.Contains(d.OtherAuthMethods, "none"):
		problem = "asks for a token_endpoint_auth_method other than none"
	default:
		return client{Name: tidyName(d.Name), Redirects: d.Redirects}, nil
	}
	return client{}, refuse("invalid_client", "the client's metadata document %s; tell its maker, or give it a bearer token", problem)
}
