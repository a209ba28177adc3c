// Package httpdriver posts a service's methods to a device, as JSON.
package httpdriver

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"comstar/internal/platform/machine"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

type device struct {
	base    *url.URL
	header  http.Header
	missing error
	closed  atomic.Bool
}

func (d *device) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	method := request.Method
	body, err := json.Marshal(request.Arguments)
	if err != nil {
		return nil, tool.Faultf(tool.InvalidParams, "encode the arguments: %v", err)
	}
	if request.Arguments == nil {
		body = []byte("{}")
	}
	post, err := d.request(ctx, http.MethodPost, d.base.JoinPath(method.Name).String(), body)
	if err != nil {
		return nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	if request.Key != "" {
		post.Header.Set("Idempotency-Key", request.Key)
	}
	answer, err := exchange(post)
	if err != nil {
		return nil, err
	}
	if answer.status/100 != 2 {
		message := fmt.Sprintf("%s answered %s with HTTP %d%s", d.base.Host, method.Name, answer.status, d.quote(answer.body, request))
		return nil, failure(answer.status, method.Idempotent || !method.SideEffect, message)
	}
	switch output := bytes.TrimSpace(answer.body); {
	case json.Valid(output) && output[0] == '{':
		return output, nil
	case method.SideEffect: // the status has said that it happened
		return json.RawMessage("{}"), nil
	case answer.cut != nil:
		return nil, tool.AsFault(answer.cut, tool.DeviceError)
	}
	return nil, tool.Faultf(tool.DeviceError, "%s answered %s with no JSON object", d.base.Host, method.Name)
}

func (d *device) ready() error {
	if d.closed.Load() {
		return driver.Stopped()
	}
	return d.missing
}

func (d *device) request(ctx context.Context, verb, address string, body []byte) (*http.Request, error) {
	if err := d.ready(); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, verb, address, bytes.NewReader(body))
	if err != nil { // which would quote the address
		return nil, tool.Faultf(tool.Unavailable, "the address for %s is malformed", d.base.Host)
	}
	request.Header = d.header.Clone()
	request.Header.Set("Accept", "application/json")
	if user := request.URL.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return request, nil
}

// quote is the start of a refusal's text. A device may echo what it was sent, in any
// encoding, so nothing is quoted after a request that held a secret.
func (d *device) quote(body []byte, request driver.Request) string {
	private := len(d.header) > 0 || d.base.User != nil || d.base.RawQuery != "" ||
		slices.ContainsFunc(request.Method.Input, func(f tool.Field) bool { return f.Secret })
	text := strings.Join(strings.Fields(string(body)), " ")
	if private || text == "" {
		return ""
	}
	if path := strings.Trim(d.base.Path, "/"); path != "" { // a webhook's secret is its path
		text = strings.ReplaceAll(text, path, "…")
	}
	return fmt.Sprintf(": %.200q", text)
}

// Health connects and sends nothing, since a small device may act on any request.
func (d *device) Health(ctx context.Context) error {
	if err := d.ready(); err != nil {
		return err
	}
	dial, port := machine.Dialer(connectTime), "80"
	if d.base.Scheme == "https" {
		dial, port = (&tls.Dialer{NetDialer: &net.Dialer{Timeout: connectTime}}).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(d.base.Hostname(), cmp.Or(d.base.Port(), port)))
	if err != nil {
		return unreachable(d.base.Host, err)
	}
	return conn.Close()
}

func (d *device) Close() error {
	d.closed.Store(true)
	return nil
}

// An asker is a device with a status_url.
type asker struct {
	*device
	statusURL string
}

// Device is a hash, since a webhook's secret is its path.
func (d *device) Device() string {
	address := *d.base
	address.User = nil
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(address.String())))
}

func (a asker) Ask(ctx context.Context, question driver.Question) (driver.Answer, error) {
	key := strings.ReplaceAll(url.QueryEscape(question.Key), "+", "%20") // right in a path and in a query
	get, err := a.request(ctx, http.MethodGet, strings.ReplaceAll(a.statusURL, keyMark, key), nil)
	if err != nil {
		return driver.Answer{}, err
	}
	answer, err := exchange(get)
	if err != nil {
		return driver.Answer{}, err
	}
	var status struct {
		Done   *bool           `json:"done"`
		Output json.RawMessage `json:"output"`
	}
	if answer.status != http.StatusOK || json.Unmarshal(answer.body, &status) != nil || status.Done == nil {
		return driver.Answer{}, fmt.Errorf(`ask %s about an operation: HTTP %d, where only 200 with "done" true or false tells`,
			get.URL.Host, answer.status)
	}
	if !*status.Done && question.Device != a.Device() {
		return driver.Answer{}, errors.New("the operation was not sent to this address, so its denial tells nothing")
	}
	if *status.Done && !bytes.HasPrefix(status.Output, []byte("{")) {
		status.Output = json.RawMessage("{}")
	}
	return driver.Answer{Done: *status.Done, Output: status.Output}, nil
}
