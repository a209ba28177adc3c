//go:build linux

package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/rpc"
)

// A target is an MCP endpoint that has sleep_status.
type target struct {
	url, token, room string
	tls              *tls.Config
}

// A client is one MCP session on one connection. It is light, so that it hides little of a server's cost.
type client struct {
	target
	ctx       context.Context
	transport *http.Transport
	session   string
	id        int
}

func (at target) connect(t *testing.T) (*client, error) {
	c := &client{target: at, ctx: t.Context(), transport: &http.Transport{TLSClientConfig: at.tls, ResponseHeaderTimeout: wait.Patience}}
	t.Cleanup(c.transport.CloseIdleConnections)
	_, err := c.ask("initialize", `{"protocolVersion":"`+rig.Session+`","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	if err == nil {
		_, err = c.post([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	}
	return c, err
}

// await returns a client as soon as one of its calls is answered.
func (at target) await(t *testing.T) *client {
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		c, err := at.connect(t)
		if err == nil {
			err = c.smallCall()
		}
		if err == nil {
			return c
		}
		if time.Since(began) > wait.Patience {
			t.Fatalf("%s does not answer: %v", at.url, err)
		}
	}
}

func (c *client) post(message []byte) (answer rpc.Message, err error) {
	request := must(rpc.NewPost(c.ctx, c.url, message))
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if c.session != "" {
		request.Header.Set("Mcp-Session-Id", c.session)
		request.Header.Set("Mcp-Protocol-Version", rig.Session)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if c.session == "" {
		c.session = response.Header.Get("Mcp-Session-Id")
	}
	err = rpc.Messages(response, func(data []byte) error { return json.Unmarshal(data, &answer) })
	if answer.Error != nil {
		err = answer.Error
	}
	return answer, err
}

func (c *client) ask(method, params string) ([]byte, error) {
	c.id++
	answer, err := c.post(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.id, method, params))
	return answer.Result, err
}

// call fails unless the result holds want.
func (c *client) call(name, want string) error {
	arguments := "{}"
	if c.room != "" {
		arguments = `{"room":"` + c.room + `"}`
	}
	result, err := c.ask("tools/call", `{"name":"`+name+`","arguments":`+arguments+`}`)
	if err == nil && !bytes.Contains(result, []byte(want)) {
		return fmt.Errorf("%s at %s answered %.300s", name, c.url, result)
	}
	return err
}

func (c *client) smallCall() error { return c.call("sleep_status", `"sleeping":false`) }

// succeed fails unless the tool does.
func (c *client) succeed(name, arguments string) error {
	result, err := c.ask("tools/call", `{"name":"`+name+`","arguments":`+arguments+`}`)
	if err == nil && bytes.Contains(result, []byte(`"isError":true`)) {
		return fmt.Errorf("%s at %s answered %.300s", name, c.url, result)
	}
	return err
}

// latencies is the times of small calls.
func (c *client) latencies(t *testing.T, span time.Duration) series {
	return c.times(t, (*client).smallCall, span)
}

// times makes calls one after another, and gives each in milliseconds.
func (c *client) times(t *testing.T, call func(*client) error, span time.Duration) (times series) {
	for end := time.Now().Add(span); time.Now().Before(end); {
		began := time.Now()
		if err := call(c); err != nil {
			t.Fatal(err)
		}
		times = append(times, millisecondsSince(began))
	}
	return times
}

// rate is the calls a second that the clients make together.
func rate(t *testing.T, clients []*client, call func(*client) error, span time.Duration) float64 {
	var calls atomic.Int64
	var calling sync.WaitGroup
	began := time.Now()
	for _, c := range clients {
		calling.Go(func() {
			for ; time.Since(began) < span; calls.Add(1) {
				if err := call(c); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	calling.Wait()
	return float64(calls.Load()) / time.Since(began).Seconds()
}
