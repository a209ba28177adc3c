package recognizer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"comstar/internal/protocol/tool"
)

const (
	maxAnswer = 1 << 20
	seeItsLog = "see that server's log"
)

// errNoFace is how CodeProject.AI tells of an empty room.
var errNoFace = &tool.Fault{Code: tool.DeviceError, Message: "the vision server found no face"}

// A Client is safe for concurrent use.
type Client struct {
	base      *url.URL
	key       string
	threshold float64
	http      *http.Client
}

// New connects to nothing until it is called on. The configuration has passed Check.
func New(c Config) *Client {
	base, err := url.Parse(strings.TrimSpace(c.URL))
	if err != nil {
		base = &url.URL{}
	}
	return &Client{
		base: base, key: strings.TrimSpace(os.Getenv(c.APIKeyEnv)), threshold: max(c.MinConfidence, safeConfidence),
		// Pictures and the key go to the named server alone: by no proxy, and after no redirect.
		http: &http.Client{
			Transport:     &http.Transport{IdleConnTimeout: 30 * time.Second},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// reply is what any route answers, in either dialect.
type reply struct {
	Success     bool     `json:"success"`
	Error       string   `json:"error"`
	Faces       []string `json:"faces"`
	Predictions []struct {
		UserID     string  `json:"userid"`
		Label      string  `json:"label"`
		Confidence float64 `json:"confidence"`
	} `json:"predictions"`
}

func (c *Client) post(ctx context.Context, limit time.Duration, route string, form url.Values, pictures ...[]byte) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if c.key != "" {
		form.Set("api_key", c.key)
	}
	status, body, err := c.exchange(ctx, route, form, pictures)
	if err == nil {
		return c.read(route, status, body)
	}
	if ctx.Err() != nil {
		return reply{}, c.hung(route)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return reply{}, c.faultf(tool.Unavailable, "is out of reach: %v", err).WithHint("check that it is running, and vision.url")
}

func (c *Client) exchange(ctx context.Context, route string, form url.Values, pictures [][]byte) (status int, body []byte, _ error) {
	var buffer bytes.Buffer // writing to it cannot fail
	parts := multipart.NewWriter(&buffer)
	for i, picture := range pictures {
		// CodeProject.AI counts files by position, and DeepStack goes by name.
		name := "image"
		if i > 0 {
			name = fmt.Sprint(name, i+1)
		}
		part, _ := parts.CreateFormFile(name, name+".jpg")
		_, _ = part.Write(picture)
	}
	for name := range form {
		_ = parts.WriteField(name, form.Get(name))
	}
	_ = parts.Close()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath("v1/vision", route).String(), &buffer)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", parts.FormDataContentType())
	request.Header["Idempotency-Key"] = nil // not sent; lets net/http retry on a connection that died while idle
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	return response.StatusCode, body, err
}

// read trusts no status: CodeProject.AI fails with 200.
func (c *Client) read(route string, status int, body []byte) (reply, error) {
	var answer reply
	unreadable := json.Unmarshal(body, &answer) != nil
	why := strings.ToLower(answer.Error)
	switch {
	case status == http.StatusNotFound:
		return reply{}, c.faultf(tool.DeviceError, "does not serve %s", route).
			WithHint("install and start its face and object detection modules; vision.url ends before /v1")
	case status == http.StatusUnauthorized:
		return reply{}, c.faultf(tool.DeviceError, "wants another API key").WithHint("put it in the variable that vision.api_key_env names")
	case status == http.StatusServiceUnavailable || status == http.StatusBadGateway || status == http.StatusTooManyRequests:
		return reply{}, c.faultf(tool.Unavailable, "is not ready: HTTP %d", status).WithHint(seeItsLog)
	case len(body) > maxAnswer:
		return reply{}, c.faultf(tool.DeviceError, "answered %s with over %d MiB", route, maxAnswer>>20).WithHint("check vision.url")
	case unreadable:
		return reply{}, c.faultf(tool.DeviceError, "answered %s with HTTP %d and no result", route, status).WithHint("check vision.url")
	case answer.Success && status == http.StatusOK:
		return answer, nil
	case strings.HasPrefix(why, "no face found") || strings.HasPrefix(why, "no face detected"):
		return reply{}, errNoFace
	case strings.HasPrefix(why, "the request timed out"):
		return reply{}, c.hung(route)
	}
	if c.key != "" {
		answer.Error = strings.ReplaceAll(answer.Error, c.key, "***")
	}
	return reply{}, c.faultf(tool.DeviceError, "failed at %s: %.200q", route, cmp.Or(answer.Error, "no reason given")).WithHint(seeItsLog)
}

func (c *Client) hung(route string) *tool.Fault {
	return c.faultf(tool.Timeout, "did not answer %s in time", route).WithHint("check that its module is started")
}

func (c *Client) faultf(code tool.Code, format string, args ...any) *tool.Fault {
	return tool.Faultf(code, "the vision server at %s %s", c.base.Host, fmt.Sprintf(format, args...))
}
