//go:build memory

package limits

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/protocol/rpc"
)

// The promises, in MiB.
const maxHubGrowth, maxBridge = 128, 96

const (
	big     = 15_000_000
	largest = rpc.MaxResult - 200
	fullest = rpc.MaxRequest - 200
)

// A load is one row of the table. Each gets a new hub and a new terminal.
type load struct {
	name    string
	run     func(*home) outcomes
	allOK   bool // every request must succeed
	options []rig.Option
}

func flooding(name string, count int, path, body string, habit habit) load {
	return load{name: fmt.Sprint(count, " ", name), run: func(h *home) outcomes { return h.flood(count, path, body, habit) }}
}

func (l load) mustWork() load {
	l.allOK = true
	return l
}

func text(letter string, size int) string { return `{"text":"` + strings.Repeat(letter, size) + `"}` }

// A place is a hosted server, and a way to reach it.
type place struct{ name, path, prefix, framing string }

var places = []place{
	{"child", "/mcp", "child_", ""},
	{"remote", "/mcp", "remote_", "chunked"},
	{"remote, forwarded", "/mcp/remote", "", "stream"},
	{"terminal's child", "/mcp", "den_child_", ""},
	{"terminal's remote, forwarded", "/mcp/client.remote/den", "", "stream"},
}

func requestLoads() []load {
	meta := request("tools/call", `{"name":"volume_get","_meta":{"progressToken":`+keys(90_000)+`}}`)
	loads := []load{
		flooding("volume_get of 300,000 keys", 8, "/mcp", call("volume_get", keys(300_000)), reads),
		flooding("volume_get of 90,000 keys", 64, "/mcp", call("volume_get", keys(90_000)), reads),
		flooding("volume_get with a huge _meta", 16, "/mcp", meta, reads),
		flooding("volume_set with a hidden list", 16, "/mcp", call("volume_set", `{"percent":`+list(`{"a":0}`, 45_000)+`,"percent":1}`), reads),
		flooding("volume_get nested 9,000 deep", 256, "/mcp", call("volume_get", strings.Repeat(`{"a":`, 9000)+"0"+strings.Repeat("}", 9000)), reads),
		flooding("huge ids", 16, "/mcp", `{"jsonrpc":"2.0","method":"none","id":"`+strings.Repeat("<", fullest)+`"}`, stalls),
		flooding("huge names", 16, "/mcp/client.child/den", call(strings.Repeat("<", fullest), "{}"), reads),
		flooding("show of 2 MB", 32, "/mcp", call("show", text("x", 2_000_000)), reads),
		flooding("show of 800 KB of <", 32, "/mcp", call("show", text("<", 800_000)), reads),
		flooding("skill of 4 MiB", 16, "/mcp", call("skill_note", text("x", fullest)), reads),
	}
	for _, name := range []string{"notes_add", "den_notes_add"} {
		loads = append(loads,
			flooding(name+" of 4 MiB", 16, "/mcp", call(name, text("x", fullest-400)), reads).mustWork(),
			flooding(name+" of 4 MiB of <", 16, "/mcp", call(name, text("<", fullest)), reads),
			flooding(name+" of 20,000 items", 16, "/mcp", call(name, `{"rows":`+list(`{"count":1}`, 20_000)+"}"), reads).mustWork(),
			flooding(name+" of 1,000,000 items", 4, "/mcp", call(name, `{"rows":`+list("{}", 1_000_000)+"}"), reads))
	}
	for _, p := range places {
		act := func(arguments string) string { return call(p.prefix+"act", arguments) }
		loads = append(loads,
			flooding("of 4 MiB to "+p.name, 16, p.path, act(text("x", fullest)), reads).mustWork(),
			flooding("of 4 MiB of < to "+p.name, 8, p.path, act(text("<", fullest)), reads),
			flooding("of 49,000 objects to "+p.name, 32, p.path, act(`{"rows":`+list(`{"a":0}`, 49_000)+"}"), reads).mustWork(),
			flooding("slow, of 16 KB, to "+p.name, 256, p.path, act(`{"workMs":1500,"text":"`+strings.Repeat("x", 16_000)+`"}`), reads).mustWork())
	}
	return loads
}

func resultLoads() []load {
	resource := request("resources/read", fmt.Sprintf(`{"uri":%q}`, wish{Size: big}))
	lists := flooding("tools/list of 8 MB, unread", 32, "/mcp", request("tools/list", "{}"), stalls)
	lists.options = []rig.Option{rig.Env("DESCRIPTION_SIZE=8000000")}
	loads := []load{
		lists,
		flooding("screenshots", 256, "/mcp", call("screenshot", "{}"), reads).mustWork(),
		flooding("resources of 15 MB, unread", 16, "/mcp/child", resource, stalls),
		flooding("resources of 15 MB from a terminal, unread", 16, "/mcp/client.child/den", resource, stalls),
		{name: "300 of 1 MB in turn, unread", run: func(h *home) outcomes {
			total := outcomes{}
			for i := range 30 {
				for outcome, count := range h.flood(10, "/mcp", call("child_act", wish{Size: 1_000_000 + i}.String()), stalls) {
					total[outcome] += count
				}
			}
			return total
		}},
		flooding("errors of 15 MB, unread", 16, "/mcp", call("den_child_look", wish{Size: big, Form: "error"}.String()), stalls),
		flooding("results of a million blocks", 2, "/mcp", call("den_child_act", wish{Size: 3_000_000, Form: "blocks"}.String()), reads),
	}
	for _, p := range places {
		act := func(size int) string { return call(p.prefix+"act", wish{Size: size, Framing: p.framing}.String()) }
		loads = append(loads,
			flooding("of 16 MiB from "+p.name+", read", 8, p.path, act(largest), reads).mustWork(),
			flooding("of 1 MB from "+p.name+", read", 64, p.path, act(1_000_000), reads).mustWork(),
			flooding("of 15 MB from "+p.name+", unread", 16, p.path, act(big), stalls),
			flooding("of 6 MB from "+p.name+", unread", 96, p.path, act(6_000_000), stalls),
			flooding("of 15 MB from "+p.name+", hung up on", 16, p.path, act(big), hangsUp))
	}
	return loads
}

func notificationLoads() (loads []load) {
	for _, p := range places {
		progress := func(w wish) string {
			w.Framing = "stream"
			return request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s,"_meta":{"progressToken":1}}`, p.prefix+"look", w))
		}
		loads = append(loads, load{name: "Unread progress from " + p.name, run: func(h *home) outcomes {
			h.flood(8, p.path, progress(wish{Notes: 100, NoteSize: 500_000}), stalls)
			h.flood(8, p.path, progress(wish{Notes: 3, NoteSize: big}), stalls)
			return h.settle(p)
		}})
	}
	for _, path := range []string{"/mcp/child", "/mcp/client.child/den"} {
		loads = append(loads, load{name: "64 unread streams at " + path, run: func(h *home) outcomes {
			h.openStreams(path, 64)
			h.flood(1, path, call("look", wish{Notes: 300, NoteSize: 900_000}.String()), reads)
			return h.flood(1, path, call("look", wish{Notes: 10, NoteSize: big}.String()), reads)
		}})
	}
	return loads
}

// settle has another token make a call that lasts long enough for the queues to fill.
func (h *home) settle(p place) outcomes {
	other := *h
	other.token = h.Token("other")
	return other.flood(1, p.path, call(p.prefix+"look", wish{WorkMs: 3000}.String()), reads)
}

func (h *home) openStreams(path string, count int) {
	for range count {
		conn := h.dial()
		must.Get(io.WriteString(conn, h.head(http.MethodGet, path, 0, "Mcp-Session-Id: s")))
		must.Get(conn.Read(make([]byte, 1)))
	}
}

// hold opens connections that send this much and no more.
func (h *home) hold(count int, text string) outcomes {
	for range count {
		_, _ = io.WriteString(h.dial(), text)
	}
	return h.settle(places[0])
}

func connectionLoads() []load {
	ping := request("ping", "{}")
	slow := call("look", wish{WorkMs: 1500}.String())
	return []load{
		{name: "8,000 idle connections", run: func(h *home) outcomes { return h.hold(8000, h.head(http.MethodPost, "/mcp", len(ping))+ping) }},
		{name: "8,000 half-sent bodies", run: func(h *home) outcomes { return h.hold(8000, h.head(http.MethodPost, "/mcp", 16<<10)+"{") }},
		{name: "2,000 half-sent headers of 4,000 lines", run: func(h *home) outcomes {
			return h.hold(2000, strings.TrimSuffix(h.head(http.MethodPost, "/mcp", 0, tinyHeaders(4000)...), "\r\n"))
		}},
		{name: "1,024 half-sent bodies after 4,000 headers", run: func(h *home) outcomes {
			return h.hold(1024, h.head(http.MethodPost, "/mcp", 100, tinyHeaders(4000)...))
		}},
		{name: "256 slow calls with 30 KB of headers", run: func(h *home) outcomes {
			return h.flood(256, "/mcp/client.remote/den", slow, reads, "Mcp-Param-X: "+strings.Repeat("x", 30_000))
		}},
		{name: "1,024 slow resources from a terminal", run: func(h *home) outcomes {
			return h.flood(1024, "/mcp/client.child/den", request("resources/read", fmt.Sprintf(`{"uri":%q}`, wish{WorkMs: 1500})), reads)
		}},
		{name: "Many of these at once", run: func(h *home) outcomes {
			h.openStreams("/mcp/client.child/den", 64)
			var all sync.WaitGroup
			for _, p := range places {
				all.Go(func() {
					h.flood(32, p.path, call(p.prefix+"act", wish{Size: big, Framing: p.framing}.String()), stalls)
				})
				all.Go(func() { h.flood(8, p.path, call(p.prefix+"act", text("x", fullest)), reads) })
			}
			all.Go(func() {
				h.flood(1, "/mcp", call("den_child_look", wish{Notes: 100, NoteSize: 900_000}.String()), reads)
			})
			all.Go(func() { h.flood(32, "/mcp", call("screenshot", "{}"), reads) })
			all.Go(func() { h.hold(200, h.head(http.MethodPost, "/mcp", 16<<10)+"{") })
			all.Go(func() { h.hold(1000, h.head(http.MethodPost, "/mcp", len(ping))+ping) })
			all.Wait()
			return h.settle(places[3])
		}},
	}
}

// resident reads one of a process's figures, in MiB.
func resident(p *rig.Process, name string) int {
	var kib int
	_, rest, _ := strings.Cut(string(must.Get(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID())))), name+":")
	must.Get(fmt.Sscan(rest, &kib))
	return (kib + 1023) / 1024
}

func TestMemory(t *testing.T) {
	fmt.Printf("| %-58s | Hub grew, MiB | Bridge's peak, MiB | Outcomes |\n| --- | --- | --- | --- |\n", "Load")
	for _, kind := range []struct {
		name  string
		loads []load
	}{{"requests", requestLoads()}, {"results", resultLoads()}, {"notifications", notificationLoads()}, {"connections", connectionLoads()}} {
		for _, l := range kind.loads {
			t.Run(kind.name+"/"+l.name, func(t *testing.T) { measure(t, l) })
		}
	}
}

func measure(t *testing.T, l load) {
	h := newHome(t, l.options...)
	before := resident(h.Process, "VmRSS")
	got := l.run(h)
	h.Connect("/mcp", h.Token("neighbour")).Call("volume_get", nil).OK()
	growth, bridge := resident(h.Process, "VmHWM")-before, resident(h.den.Process, "VmHWM")
	fmt.Printf("| %-58s | %4d | %4d | %s |\n", l.name, growth, bridge, got)
	if growth > maxHubGrowth || bridge >= maxBridge {
		t.Errorf("the hub may grow by %d MiB, and the bridge must stay under %d", maxHubGrowth, maxBridge)
	}
	if l.allOK && (len(got) > 1 || got["ok"] == 0) {
		t.Errorf("every request must succeed")
	}
}
