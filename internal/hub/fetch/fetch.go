// Package fetch is the one HTTP client for URLs that come from callers, and so from models.
// It reaches the internet, and of the hub's own networks only what the owner has listed.
package fetch

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"comstar/internal/platform/hint"
)

// The limits of every fetch.
const (
	MaxURL       = 8 << 10 // bytes
	MaxRedirects = 5
	AnswerTime   = 10 * time.Second // until the last answer's headers, with all redirects
	IdleTime     = 10 * time.Second // of one read, unless the request gives its own
	WholeTime    = 30 * time.Second // of a Get

	maxHeaders = 64 << 10
)

// A Client's zero value allows no private host. It uses no proxy, keeps no cookie, and reuses no connection.
type Client struct {
	Roots *x509.CertPool // nil is the system's
	rules atomic.Pointer[rules]
}

// Apply holds from the next connection on.
func (c *Client) Apply(config Config) {
	var next rules
	for _, entry := range config.Allow {
		if r, ok := parseRule(entry); ok {
			next = append(next, r)
		}
	}
	c.rules.Store(&next)
}

func (c *Client) allowed() rules { return *cmp.Or(c.rules.Load(), &rules{}) }

// A Request is a GET.
type Request struct {
	URL    string
	Header http.Header   // follows redirects to any host, so it must hold no secret
	Idle   time.Duration // how long one read may wait; the time between reads does not count
}

// A Response is a 2xx answer.
type Response struct {
	URL    *url.URL // after redirects; only its Host is safe to show
	Status int
	Header http.Header
	Length int64 // -1 if unknown
	Body   io.ReadCloser
}

// Get returns a whole body of up to limit bytes.
func (c *Client) Get(ctx context.Context, request Request, limit int) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, WholeTime, fmt.Errorf("it took over %s", WholeTime))
	defer cancel()
	response, err := c.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	tooLarge := failed(response.URL, hint.Add(ErrTooLarge, "the limit is %d KiB", limit>>10))
	if response.Length > int64(limit) {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, tooLarge
	}
	return data, nil
}

// Open returns a body of any length, which lasts until ctx ends or the caller closes it.
func (c *Client) Open(ctx context.Context, request Request) (*Response, error) {
	u, err := parseURL(&url.URL{}, request.URL)
	if err != nil {
		return nil, hint.Add(err, "give one of up to %d bytes that starts with https:// or http://", MaxURL)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	late := time.AfterFunc(AnswerTime, func() { cancel(fmt.Errorf("%w for %s", ErrStalled, AnswerTime)) })
	defer late.Stop()
	answer, u, err := c.follow(ctx, u, request.Header) //nolint:bodyclose // the caller closes it
	if err != nil {
		cancel(nil)
		return nil, failed(u, err)
	}
	content := &body{ctx: ctx, cancel: cancel, from: u, content: answer.Body, idle: cmp.Or(request.Idle, IdleTime)}
	return &Response{URL: u, Status: answer.StatusCode, Header: answer.Header, Length: answer.ContentLength, Body: content}, nil
}

// IsURL reports whether text is meant as an http or https URL.
func IsURL(text string) bool {
	scheme, _, found := strings.Cut(strings.TrimSpace(text), "://")
	return found && len(scheme) <= len("https") && defaultPorts[strings.ToLower(scheme)] != ""
}

func parseURL(base *url.URL, text string) (*url.URL, error) {
	if len(text) > MaxURL {
		return nil, ErrBadURL
	}
	u, err := base.Parse(strings.TrimSpace(text))
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" {
		return nil, ErrBadURL
	}
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u, nil
}

// follow returns the last URL that it tried. http.Client would pass each URL on as a Referer, and quote it in errors.
func (c *Client) follow(ctx context.Context, u *url.URL, header http.Header) (*http.Response, *url.URL, error) {
	for range MaxRedirects + 1 {
		answer, err := c.send(ctx, u, header)
		if err != nil {
			return nil, u, explain(ctx, err)
		}
		if answer.StatusCode/100 == 2 {
			return answer, u, nil
		}
		answer.Body.Close()
		location := answer.Header.Get("Location")
		if answer.StatusCode/100 != 3 || location == "" {
			return nil, u, &StatusError{answer.StatusCode}
		}
		next, err := parseURL(u, location)
		if err != nil {
			return nil, u, fmt.Errorf("it redirects to what is %w", err)
		}
		u = next
	}
	return nil, u, fmt.Errorf("it redirects more than %d times", MaxRedirects)
}

func (c *Client) send(ctx context.Context, u *url.URL, header http.Header) (*http.Response, error) {
	request := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{"User-Agent": {"comstar"}}}
	maps.Copy(request.Header, header)
	if u.User != nil {
		password, _ := u.User.Password()
		request.SetBasicAuth(u.User.Username(), password)
	}
	// The transport's own context would let a dial outlive the request.
	dial := func(_ context.Context, _, hostPort string) (net.Conn, error) { return c.dial(ctx, u.Scheme, hostPort) }
	transport := &http.Transport{DialContext: dial, DialTLSContext: dial, DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeaders}
	return transport.RoundTrip(request.WithContext(ctx))
}

type body struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	from    *url.URL
	content io.ReadCloser
	idle    time.Duration
}

func (b *body) Read(p []byte) (int, error) {
	stalled := time.AfterFunc(b.idle, func() { b.cancel(fmt.Errorf("%w for %s", ErrStalled, b.idle)) })
	defer stalled.Stop()
	n, err := b.content.Read(p)
	if err != nil && (err != io.EOF || b.ctx.Err() != nil) { //nolint:errorlint // a reader's end is io.EOF itself
		err = failed(b.from, explain(b.ctx, err))
	}
	return n, err
}

func (b *body) Close() error {
	b.cancel(nil)
	return b.content.Close()
}
