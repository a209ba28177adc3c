package rig

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"time"

	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// A RawCall is one tools/call on a connection of its own, so that a test knows exactly when it hangs up.
type RawCall struct {
	conn *net.TCPConn
}

// SendCall writes the request, and does not wait for the answer. It may be used from any goroutine.
func SendCall(address, path, token, name string, args Args) (*RawCall, error) {
	body, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": Args{"name": name, "arguments": args}})
	if err != nil {
		return nil, err
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n%s", path, address, token, len(body), body)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &RawCall{conn.(*net.TCPConn)}, nil
}

// Send is SendCall to a hub that is running.
func (h *Hub) Send(path, token, name string, args Args) *RawCall {
	h.t.Helper()
	call, err := SendCall(h.Address(), path, token, name, args)
	check(h.t, err)
	h.t.Cleanup(func() { _ = call.conn.Close() })
	return call
}

// HangUp closes the connection unread.
func (c *RawCall) HangUp() { _ = c.conn.Close() }

// Answer waits for the result, and hangs up. Late says that it came after patience had run out, and before the hang-up.
func (c *RawCall) Answer(patience time.Duration) (result tool.Parts, late bool, err error) {
	defer c.conn.Close()
	raw, err := c.conn.SyscallConn()
	if err != nil {
		return result, false, err
	}
	var gaveUp atomic.Bool
	// After this, the kernel refuses what arrives, and what has arrived can still be read.
	defer time.AfterFunc(patience, func() {
		gaveUp.Store(true)
		_ = raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
	}).Stop()
	response, err := http.ReadResponse(bufio.NewReader(c.conn), nil) //nolint:bodyclose // the connection is closed
	if err != nil {
		return result, false, err
	}
	var answer *tool.Parts
	err = rpc.Messages(response, func(data []byte) error {
		var message struct{ Result *tool.Parts }
		err := json.Unmarshal(data, &message)
		answer = cmp.Or(message.Result, answer)
		return err
	})
	if answer == nil {
		return result, false, cmp.Or(err, errors.New("the response held no result"))
	}
	return *answer, gaveUp.Load(), nil
}
