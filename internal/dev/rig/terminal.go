package rig

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"comstar/internal/dev/linktest"
)

// A Terminal is `comstar-bridge run`, with virtual sound and screen unless [Flags] say otherwise.
type Terminal struct {
	*Process
	Data string
	URL  string          // of the loopback control, with no path
	Link *linktest.Proxy // set by [Proxied]

	address  string
	settings settings
}

// NewTerminal returns a terminal that is neither paired nor running.
func NewTerminal(t testing.TB, options ...Option) *Terminal {
	term := &Terminal{Data: t.TempDir(), address: Reserve(t)}
	term.Process = newProcess(t, "the terminal")
	term.settings.env = []string{"COMSTAR_BRIDGE_DATA=" + term.Data}
	term.settings.apply(options)
	return term
}

// Invite returns a ticket for a room, whose terminal is to dial address.
func (h *Hub) Invite(room, address string) string {
	h.t.Helper()
	var ticket struct{ Text string }
	h.operate("invite", map[string]any{"Room": room, "Addresses": []string{address}, "TTL": 24 * time.Hour}, &ticket)
	return ticket.Text
}

// AddTerminal pairs a new terminal with a room, and returns once it is online.
func (h *Hub) AddTerminal(room string, options ...Option) *Terminal {
	h.t.Helper()
	term, address := NewTerminal(h.t, options...), h.Tunnel
	term.name += " in " + room
	if term.settings.proxied {
		link, err := linktest.Listen(h.Tunnel)
		check(h.t, err)
		h.t.Cleanup(link.Close)
		term.Link, address = link, link.Addr()
	}
	term.Run("pair", h.Invite(room, address)).OK()
	term.Start()
	h.WaitOnline(room)
	return term
}

// Start runs the terminal, on the same port and data as before, and returns
// once its control answers. The options add to the earlier ones.
func (term *Terminal) Start(options ...Option) {
	term.t.Helper()
	term.settings.apply(options)
	args := []string{"run", "--control", term.address, "--audio", "virtual", "--display", "virtual"}
	if !term.settings.fullScreen {
		dir := Files(term.t, map[string]string{"bridge.yaml": "screen: {width: 240, height: 240}"})
		args = append(args, "--config", filepath.Join(dir, "bridge.yaml"))
	}
	term.start(term.settings.env, term.settings.program(BridgeProgram), append(args, term.settings.flags...)...)
	term.URL = term.WaitLog(`msg="bridge ready" control=(\S+)\s`)[1]
}

// Restart is Stop, then Start.
func (term *Terminal) Restart(options ...Option) {
	term.t.Helper()
	term.Stop()
	term.Start(options...)
}

// Run runs a comstar-bridge command on the terminal's data folder.
func (term *Terminal) Run(args ...string) Output {
	term.t.Helper()
	return Run(term.t, term.settings.env, term.settings.program(BridgeProgram), args...)
}

// Get asks for /control/ROUTE.
func (term *Terminal) Get(route string) Response {
	term.t.Helper()
	return HTTP(term.t, http.MethodGet, term.URL+"/control/"+route, "")
}

// Post sends a body to /control/ROUTE.
func (term *Terminal) Post(route, body string) Response {
	term.t.Helper()
	return HTTP(term.t, http.MethodPost, term.URL+"/control/"+route, body)
}

// Screen is what the screen shows now.
func (term *Terminal) Screen() image.Image {
	term.t.Helper()
	picture, err := png.Decode(bytes.NewReader(term.Get("screen.png").Want(http.StatusOK).Body))
	check(term.t, err)
	return picture
}
