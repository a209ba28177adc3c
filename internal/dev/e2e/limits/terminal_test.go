// Package limits tests the real programs against a paired terminal, or a token, that misbehaves.
package limits

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/tunnel"
)

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == childArgument {
		serveStdio()
		return
	}
	rig.Main(m)
}

// A house has a real terminal in "hall way", and a stand-in paired with "hall".
type house struct {
	*rig.Hub
	t      *testing.T
	client *rig.Client
	link   *tunnel.Link
}

func newHouse(t *testing.T) *house {
	t.Parallel()
	h := &house{Hub: rig.StartHub(t), t: t}
	h.AddTerminal("hall way")
	_, key, _ := ed25519.GenerateKey(nil)
	standIn := &tunnel.Client{Key: key}
	ticket := must.Get(tunnel.ParseTicket(h.Run("invite", "hall", "--address", h.Tunnel).OK()))
	h.link = must.Get(standIn.Connect(t.Context(), must.Get(standIn.Pair(t.Context(), ticket))))
	t.Cleanup(func() { _ = h.link.Close() })
	h.client = h.Connect("/mcp", h.Token("resident"))
	return h
}

// serve sends this many greet events, answers each greeting with welcome, and each call with call.
func (h *house) serve(events int, welcome func() terminal.Capabilities, call http.HandlerFunc) {
	mux := http.NewServeMux()
	mux.HandleFunc(terminal.EventsPath, func(w http.ResponseWriter, r *http.Request) {
		_ = rpc.Push(w, []byte(strings.Repeat(`{"type":"greet"}`, events)))
		<-r.Context().Done()
	})
	mux.HandleFunc(terminal.HelloRoute.Path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(terminal.Welcome{Capabilities: welcome()})
	})
	mux.HandleFunc("/", call)
	var serving sync.WaitGroup
	serving.Go(func() { _ = http.Serve(h.link, mux) })
	h.t.Cleanup(func() { _ = h.link.Close(); serving.Wait() })
}

// sound requires that the other room answers, and that the hub's log and memory are small.
func (h *house) sound() {
	h.t.Helper()
	h.client.Call("set_display", rig.Args{"room": "hall way", "mode": "clock"}).Is(`{"ok":true,"mode":"clock"}`)
	if size := len(h.Log()); size > 64<<10 {
		h.t.Errorf("the log has %d bytes", size)
	}
	var peakKiB int
	_, status, _ := strings.Cut(string(must.Get(os.ReadFile(fmt.Sprintf("/proc/%d/status", h.PID())))), "VmHWM:")
	if must.Get(fmt.Sscan(status, &peakKiB)); peakKiB > 512<<10 { // the race detector takes most of it
		h.t.Errorf("the hub grew to %d KiB", peakKiB)
	}
}

func listing(name, more string) json.RawMessage {
	return fmt.Appendf(nil, `{"name":%q,"inputSchema":{"type":"object"}%s}`, name, more)
}

func TestBadAnswersFailTheirOwnCall(t *testing.T) {
	h := newHouse(t)
	const ok = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
	var answer atomic.Value
	answer.Store("")
	h.serve(0, nil, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, answer.Load().(string))
			_ = conn.Close()
		}
	})
	h.WaitLinked("hall")
	for _, text := range []string{
		"", "\x00\xff garbage\r\n\r\n", ok + "\r\n{{{", ok + "\r\n" + `{"result":7}`, ok + "\r\n" + strings.Repeat("[", 1<<16),
		ok + "X: " + strings.Repeat("x", 65<<10) + "\r\n\r\n" + `{"result":{}}`,
		ok + fmt.Sprintf("Content-Length: %d\r\n\r\n", rpc.MaxResult+1),
		"HTTP/1.1 307 Go\r\nLocation: " + h.URL + "/mcp\r\n\r\n",
	} {
		answer.Store(text)
		if got := h.client.Call("mic_status", rig.Args{"room": "hall"}); got.Fault == nil {
			t.Errorf("%.80q gave %.200s", text, got.Body)
		}
		h.sound()
	}
}

func TestAnOfferStaysInItsRoom(t *testing.T) {
	h := newHouse(t)
	before := h.client.Names()
	tools := []json.RawMessage{listing("set_display", "")}
	var turn atomic.Int64
	h.serve(10_000, func() terminal.Capabilities {
		offer := terminal.Capabilities{Journal: fmt.Sprint(turn.Add(1)), Providers: []terminal.Provider{
			{Alias: "vision", Tools: tools}, {Alias: "way", Tools: tools}, {Alias: "../hall_way", Tools: tools},
			{Alias: "bad", Tools: []json.RawMessage{
				listing("a", `,"title":5`), listing("b", `,"icons":"x"`), listing("c", `,"annotations":{"openWorldHint":"x"}`),
				json.RawMessage(`{"name":"d","InputSchema":{"type":"object"}}`), json.RawMessage("7"), listing(strings.Repeat("e", 129), ""),
			}},
		}}
		offer.Providers = append(offer.Providers, slices.Repeat([]terminal.Provider{{Alias: "Terminal", Tools: tools}}, 30)...)
		offer.Services = slices.Repeat([]terminal.Service{{Source: []byte("{{{")}}, 30)
		return offer
	}, http.NotFound)
	wait.For(t, "a flood of offers", func() bool { return turn.Load() >= 30 })
	want := append(before, "hall_vision_set_display", "hall_way_set_display")
	if slices.Sort(want); !slices.Equal(h.client.Names(), want) {
		t.Errorf("the tools are %v, want %v", h.client.Names(), want)
	}
	if names := h.Connect("/mcp", h.Token("tenant", "--rooms", "hall way")).Names(); len(names) != len(want)-2 {
		t.Errorf("the other room's token sees %v", names)
	}
	h.sound()
}

func TestATerminalThatNeverReadsAndDialsTheHub(t *testing.T) {
	h := newHouse(t)
	h.WaitLinked("hall")
	token := h.Token("tenant")
	flood := h.Connect("/mcp", token)
	var waits []func() rig.Answer
	for range 20 {
		waits = append(waits, flood.Go("mic_status", rig.Args{"room": "hall"}))
	}
	for range len(waits) + 1 { // with the stream for its events
		must.Get(h.link.Accept())
	}
	if conn, err := h.link.Dial(); err == nil {
		_ = conn.SetDeadline(time.Now().Add(wait.Patience))
		_, _ = fmt.Fprintf(conn, "GET /mcp HTTP/1.1\r\nHost: localhost\r\nMcp-Session-Id: s\r\nAuthorization: Bearer %s\r\n\r\n", token)
		if n, err := conn.Read(make([]byte, 1)); n > 0 || os.IsTimeout(err) {
			t.Errorf("the hub took a stream: %d bytes, %v", n, err)
		}
	}
	h.sound()
	h.Run("unpair", "hall").OK()
	for _, wait := range waits {
		if got := wait(); got.Fault == nil {
			t.Errorf("a call gave %s", got.Body)
		}
	}
}

func TestAnEventAtAndOverItsLimit(t *testing.T) {
	h := newHouse(t)
	event := func(size int) string { return `{"type":"greet","x":"` + strings.Repeat("x", size) + `"}` }
	events := must.Get(h.link.Accept())
	must.Get(io.WriteString(events, "HTTP/1.1 200 OK\r\n\r\n"+event(4000)))
	_ = must.Get(h.link.Accept()).Close() // the greeting that it asked for
	must.Get(io.WriteString(events, event(4400)))
	h.WaitLog(`a terminal's events stopped.* room=hall `)
	h.sound()
}
