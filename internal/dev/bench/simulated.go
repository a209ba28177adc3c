//go:build linux

package main

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"sync"

	"comstar/internal/platform/budget"
	"comstar/internal/protocol/callstream"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/tunnel"
)

// A kind is what a simulated terminal declares.
type kind string

const (
	plain   kind = "plain"
	hosting kind = "hosting" // a server with two tools, which are only ever listed
)

func (k kind) capabilities() (capabilities terminal.Capabilities) {
	if k == hosting {
		capabilities.Providers = []terminal.Provider{{Alias: "lamp", Tools: []json.RawMessage{
			[]byte(`{"name":"get","description":"Report the lamp's level.","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`),
			[]byte(`{"name":"set","description":"Dim the lamp.","inputSchema":{"type":"object","properties":{"level":{"type":"integer"}}}}`),
		}}}
	}
	return capabilities
}

func reply(value any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value)
	}
}

// simulatedRoutes is a terminal with no devices: it greets the hub, says that it is well, and answers sleep_status.
func simulatedRoutes(of kind, more ...tool.Tool) http.Handler {
	type answer struct {
		Sleeping bool `json:"sleeping"`
	}
	status := tool.Typed(terminal.SleepStatus, func(context.Context, tool.Call, struct{}) (answer, error) { return answer{}, nil })
	mux := http.NewServeMux()
	tools := append(tool.Set{status}, more...).Handler(terminal.ID)
	mux.Handle(terminal.MCPPath+terminal.Alias, tools)
	mux.Handle(callstream.Path, callstream.Handler{Answer: tools.Answer, Budget: budget.NewAccount(budget.Bridge)})
	mux.Handle(terminal.HelloRoute.Path, reply(terminal.Welcome{Version: "simulated", CallStreams: true, Capabilities: of.capabilities()}))
	mux.Handle(terminal.RecheckRoute.Path, reply(terminal.None{}))
	mux.Handle(terminal.SettingsRoute.Path, reply(terminal.Settings{}))
	mux.Handle(terminal.StateRoute.Path, reply(terminal.State{
		Volume: &terminal.Level{Percent: 50}, Mode: "clock", Announces: true,
		Parts: []health.Finding{health.Good("speaker", "simulated"), health.Good("microphone", "simulated"), health.Good("screen", "simulated")},
	}))
	mux.HandleFunc(terminal.EventsPath, func(w http.ResponseWriter, r *http.Request) {
		_ = rpc.Push(w, must(json.Marshal(terminal.Event{Type: terminal.Greet})))
		<-r.Context().Done()
	})
	return mux
}

func newKey() ed25519.PrivateKey {
	_, key, err := ed25519.GenerateKey(nil)
	check(err)
	return key
}

// runTerminals runs a simulated terminal for each ticket on stdin, each from a loopback address of its own.
func runTerminals(of kind) {
	ctx, routes := context.Background(), simulatedRoutes(of)
	var running sync.WaitGroup
	pairing := make(chan struct{}, 8)
	for i, lines := 0, bufio.NewScanner(os.Stdin); lines.Scan(); i++ {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 1, byte(i/250), byte(1+i%250))}}
		c, ticket := &tunnel.Client{Key: newKey(), Dial: dialer.DialContext}, must(tunnel.ParseTicket(lines.Text()))
		pairing <- struct{}{}
		running.Go(func() {
			paired := must(c.Pair(ctx, ticket))
			<-pairing
			c.Stay(ctx, paired, func(link *tunnel.Link) { _ = http.Serve(link, routes) }, func(error) {})
		})
	}
	running.Wait()
}
