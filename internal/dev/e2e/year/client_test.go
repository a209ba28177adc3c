//go:build year

package year

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"comstar/internal/hub/operator"
	"comstar/internal/platform/machine"
	"comstar/internal/protocol/tool"
)

// patience outlasts every deadline of the hub's.
const patience = 40 * time.Second

type args map[string]any

// A refusal is any status but 200.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return fmt.Sprintf("HTTP %d: %s", r.status, r.text) }

// exchange posts in, or with none gets, on a new connection. It hangs up after limit.
func (h *house) exchange(url, token string, limit time.Duration, in, out any) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	method, body := http.MethodGet, []byte(nil)
	if in != nil {
		method = http.MethodPost
		body, _ = json.Marshal(in)
	}
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json"}}
	transport := &http.Transport{DialContext: machine.Dialer(0), DisableKeepAlives: true, TLSClientConfig: h.authority.trust()}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode != http.StatusOK:
		return &refusal{response.StatusCode, string(bytes.TrimSpace(answer))}
	case out == nil:
		return nil
	}
	return json.Unmarshal(answer, out)
}

// callAs makes one MCP call. A tool's own error is a *tool.Fault.
func (h *house) callAs(token string, limit time.Duration, name string, arguments args, out any) error {
	var answer struct{ Result, Error json.RawMessage }
	request := args{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": args{"name": name, "arguments": arguments}}
	if err := h.exchange("https://"+mcpAddress+"/mcp", token, limit, request, &answer); err != nil {
		return err
	}
	if answer.Error != nil {
		return fmt.Errorf("the hub answered %s", answer.Error)
	}
	result := tool.Result(answer.Result)
	if fault := result.Fault(); fault != nil {
		return fault
	}
	if out == nil {
		return nil
	}
	return json.Unmarshal(result.Parts().Structured, out)
}

// call is the resident's. It has to work, unless something is wrong with the hub or with the computer that serves it.
func (h *house) call(at *computer, name string, arguments args, out any) error {
	return h.attempt(now(), at, name, arguments, out)
}

// attempt is call, for one that was first sent at this time.
func (h *house) attempt(first time.Time, at *computer, name string, arguments args, out any) error {
	began := now()
	err := h.callAs(h.token, patience, name, arguments, out)
	h.count("calls")
	if fault, ok := errors.AsType[*tool.Fault](err); ok && fault.Code == tool.Unknown && !h.plan.calm(first, began, h.hub, at) {
		return err // it may be an earlier attempt's, and lookAfter judges those
	}
	if err != nil && h.plan.calm(began, now(), h.hub, at) {
		h.miss(began, "with nothing wrong, %s %v failed: %v", name, arguments, err)
	}
	return err
}

// ask is a command at the hub's own keyboard.
func ask[In, Out any](h *house, command operator.Command[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return command.Send(ctx, h.hub.disk.dir, in)
}

// local uses a terminal's /control, which needs no hub.
func (c *computer) local(route string, in, out any) error {
	return c.house.exchange("http://"+c.control+"/control/"+route, "", patience, in, out)
}

func (c *computer) muteMic(muted bool) error { return c.local("mic", args{"muted": muted}, nil) }

func (a *authority) trust() *tls.Config { return &tls.Config{RootCAs: a.roots, Time: now} }
