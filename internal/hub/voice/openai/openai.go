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

// A Server's URL may end in its host, in /v1, or in the route itself. Key may be empty.
type Server struct{ URL, Key string }

// Post returns the body of a 200 answer. It follows no redirect, and of the URL its errors hold only the host.
func (s Server) Post(ctx context.Context, route, contentType string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the url cannot be read")
	}
	u := request.URL
	u.Path = strings.TrimSuffix(cmp.Or(strings.TrimRight(u.Path, "/"), "/v1"), route) + route
	request.Header.Set("Content-Type", contentType)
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
		_ = response.Body.Close()
		return nil, fmt.Errorf("%s answered %s with HTTP %d", u.Host, route, response.StatusCode)
	}
	return response.Body, nil
}
