package rig

import (
	"strings"
	"testing"

	"comstar/internal/dev/wait"
	"comstar/internal/protocol/caller"
)

// A Hub is `comstar serve`.
type Hub struct {
	*Process
	Data   string
	URL    string // such as http://127.0.0.1:40001, with no path
	Tunnel string // HOST:PORT

	settings settings
}

// StartHub returns once a new hub is ready.
func StartHub(t testing.TB, options ...Option) *Hub {
	t.Helper()
	h := &Hub{Data: t.TempDir(), URL: "http://" + Reserve(t), Tunnel: Reserve(t)}
	h.Process = newProcess(t, "the hub")
	h.settings.env = []string{"COMSTAR_DATA=" + h.Data}
	h.Start(options...)
	return h
}

// Start runs the hub again after Kill or Stop, on the same ports and data.
// The options add to the earlier ones.
func (h *Hub) Start(options ...Option) {
	h.t.Helper()
	h.settings.apply(options)
	h.start(h.settings.env, h.settings.program(HubProgram), append([]string{"serve", "--listen", h.Address(), "--tunnel-listen", h.Tunnel}, h.settings.flags...)...)
	ready := h.WaitLog(`msg="hub ready" mcp=(\S+)/mcp tunnel=(\S+)\s`)
	h.URL, h.Tunnel = ready[1], ready[2]
}

// Restart is Stop, then Start.
func (h *Hub) Restart(options ...Option) {
	h.t.Helper()
	h.Stop()
	h.Start(options...)
}

// Address is the MCP listener's HOST:PORT.
func (h *Hub) Address() string {
	_, address, _ := strings.Cut(h.URL, "://")
	return address
}

// Run runs a comstar command on the hub's data folder.
func (h *Hub) Run(args ...string) Output {
	h.t.Helper()
	return Run(h.t, h.settings.env, h.settings.program(HubProgram), args...)
}

// Answer is Run with text on standard input.
func (h *Hub) Answer(text string, args ...string) Output {
	h.t.Helper()
	return run(h.t, strings.NewReader(text), h.settings.env, h.settings.program(HubProgram), args...)
}

// Token makes a bearer token, with the flags of `comstar token create`.
func (h *Hub) Token(user string, flags ...string) string {
	h.t.Helper()
	if len(flags) == 0 && h.settings.programs == "" { // saves starting a program
		var made struct{ Secret string }
		h.operate("token/issue", map[string]string{"User": user}, &made)
		return made.Secret
	}
	return h.Run(append([]string{"token", "create", user}, flags...)...).OK()
}

type listedTerminal struct {
	Room    string
	Online  bool
	Version string // empty until this run of the hub has taken the terminal's greeting
}

func (h *Hub) listed(room string) listedTerminal {
	h.t.Helper()
	var terminals []listedTerminal
	h.operate("terminals", struct{}{}, &terminals)
	for _, terminal := range terminals {
		if caller.RoomKey(terminal.Room) == caller.RoomKey(room) {
			return terminal
		}
	}
	return listedTerminal{}
}

// Online reports whether the hub lists a room's terminal as connected.
func (h *Hub) Online(room string) bool {
	h.t.Helper()
	return h.listed(room).Online
}

// WaitOnline waits for a room's terminal to connect, and for the hub to know its providers and camera.
func (h *Hub) WaitOnline(room string) {
	h.t.Helper()
	wait.For(h.t, room+" to come online", func() bool {
		terminal := h.listed(room)
		return terminal.Online && terminal.Version != ""
	})
}

// WaitLinked is WaitOnline for a stand-in that never greets the hub.
func (h *Hub) WaitLinked(room string) {
	h.t.Helper()
	wait.For(h.t, room+" to connect", func() bool { return h.Online(room) })
}

// WaitOffline waits for the hub to miss a room's terminal.
func (h *Hub) WaitOffline(room string) {
	h.t.Helper()
	wait.For(h.t, room+" to go offline", func() bool { return !h.Online(room) })
}
