// Package openai posts to a server that has OpenAI's API, for speech and for chat.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

var errURL = errors.New("the url cannot be read")

// A Server's URL may end in its host, in /v1, or in the route itself. Key may be empty.
type Server struct{ URL, Key string }

// Post returns the body of a 200 answer, and any other as a *Refusal. It follows no redirect, and of the URL its errors hold only the host.
func (s Server) Post(ctx context.Context, route, contentType string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errURL
	}
	u := request.URL
	u.Path = strings.TrimSuffix(cmp.Or(strings.TrimRight(u.Path, "/"), "/v1"), route) + route
	request.Header.Set("Content-Type", contentType)
	return s.send(request, route)
}

// Models is like Post, for the list of a chat server's models.
func (s Server) Models(ctx context.Context) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL, http.NoBody)
	if err != nil {
		return nil, errURL
	}
	u := request.URL
	u.Path = strings.TrimSuffix(cmp.Or(strings.TrimRight(u.Path, "/"), "/v1"), "/chat/completions") + "/models"
	return s.send(request, "/models")
}

// GetBeside is like Post, for a route of the server's own that lies beside /v1.
func (s Server) GetBeside(ctx context.Context, route string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL, http.NoBody)
	if err != nil {
		return nil, errURL
	}
	base, _, _ := strings.Cut(request.URL.Path, "/v1")
	request.URL.Path = strings.TrimRight(base, "/") + route
	return s.send(request, route)
}

func (s Server) send(request *http.Request, route string) (io.ReadCloser, error) {
	u := request.URL
	if s.Key != "" {
		request.Header.Set("Authorization", "Bearer "+s.Key)
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("reach %s: %w", u.Host, failure.Err)
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, fmt.Errorf("%s answered %s with %w", u.Host, route, readRefusal(response.StatusCode, response.Body, s.Key))
	}
	return response.Body, nil
}
