package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	room     = "kitchen"
	freePort = "127.0.0.1:0"
)

//go:embed config
var configuration embed.FS

// A home is a hub and one terminal, set up by the commands that a user types.
type home struct {
	bin, dir string
	site     string // HOST:PORT
	out      io.Writer

	hub, bridge   *child
	mcpURL, token string
	control       string // the terminal's URL
	speaker       string
	panel         *panel
	borrowed      *volume // the machine's volume at the start; nil with a virtual speaker
}

func (h *home) open(ctx context.Context) (err error) {
	if err := os.CopyFS(h.dir, configuration); err != nil {
		return err
	}
	config := filepath.Join(h.dir, "config", "agent.yaml")
	text, _ := configuration.ReadFile("config/agent.yaml")
	if err := os.WriteFile(config, []byte(strings.ReplaceAll(string(text), "SITE", h.site)), 0o600); err != nil {
		return err
	}
	h.hub, h.mcpURL, err = start(ctx, h.dir, "mcp", h.comstar(), "serve", "--data", h.data(), "--config", config, "--listen", freePort, "--tunnel-listen", freePort)
	if err != nil {
		return err
	}
	if h.token, err = h.operate(ctx, "token", "create", "demo"); err != nil {
		return err
	}
	ticket, err := h.operate(ctx, "invite", room)
	if err != nil {
		return err
	}
	if err := h.openTerminal(ctx, ticket); err != nil {
		return err
	}
	err = h.bridge.await(ctx, "was online", func() bool {
		var terminals []struct{ Online bool }
		list, _ := h.operate(ctx, "terminals", "--json")
		return json.Unmarshal([]byte(list), &terminals) == nil && len(terminals) == 1 && terminals[0].Online
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(h.out, "\nHub       %s\nTerminal  %s, paired and online\nSpeaker   %s\nScreen    virtual (simulated), as is the finger that touches it\nLights    simulated\nFeeder    simulated, and never answers\n", h.mcpURL, room, h.speaker)
	return nil
}

func (h *home) comstar() string { return filepath.Join(h.bin, "comstar") }
func (h *home) data() string    { return filepath.Join(h.dir, "hub") }

// operate runs one of the hub's commands, and returns what it printed.
func (h *home) operate(ctx context.Context, args ...string) (string, error) {
	return output(command(ctx, h.comstar(), append(args, "--data", h.data())...))
}

// openTerminal tries the machine's speaker by opening it, since not every listed one works.
func (h *home) openTerminal(ctx context.Context, ticket string) error {
	bridge, data := filepath.Join(h.bin, "comstar-bridge"), "--data="+filepath.Join(h.dir, "terminal")
	pair := command(ctx, bridge, "pair", data, "-")
	pair.Stdin = strings.NewReader(ticket)
	if _, err := output(pair); err != nil {
		return err
	}
	var err error
	if h.panel, err = newPanel(h.dir); err != nil {
		return err
	}
	runWith := func(audio string) (err error) {
		h.bridge, h.control, err = start(ctx, h.dir, "control", bridge, "run", data,
			"--config", h.panel.config, "--control", freePort, "--display", "virtual", "--audio", audio)
		return err
	}
	if err := runWith("auto"); err != nil {
		return err
	}
	level, err := h.volume(`{"action":"get"}`)
	if errors.Is(err, errNoSpeaker) {
		h.bridge.stop()
		h.speaker = "virtual (simulated): this machine has no working speaker, so nothing is heard"
		return runWith("virtual")
	}
	h.speaker, h.borrowed = "this machine's own: "+level.Sink, &level
	return err
}

func (h *home) close() {
	h.bridge.stop()
	h.hub.stop()
	h.panel.close()
}

var errNoSpeaker = errors.New("no speaker")

type volume struct {
	Percent int
	Muted   bool
	Sink    string
}

func (h *home) volume(request string) (volume, error) {
	response, err := (&http.Client{Timeout: 15 * time.Second}).Post(h.control+"/control/volume", "application/json", strings.NewReader(request))
	if err != nil {
		return volume{}, err
	}
	defer response.Body.Close()
	var answer struct {
		volume
		Error string
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	switch {
	case answer.Error == "no_sink":
		err = errNoSpeaker
	case response.StatusCode != http.StatusOK:
		err = fmt.Errorf("/control/volume answered %s %s", response.Status, answer.Error)
	}
	return answer.volume, err
}

// restoreVolume undoes what the user's MCP client did to the machine's speaker.
// The demo's own calls never change it.
func (h *home) restoreVolume() error {
	if h.borrowed == nil {
		return nil
	}
	was := *h.borrowed
	now, err := h.volume(`{"action":"get"}`)
	if err == nil && now != was && now.Sink == was.Sink {
		fmt.Fprintf(h.out, "\nPutting the volume back to %d%%.\n", was.Percent)
		if _, err = h.volume(fmt.Sprintf(`{"action":"set","percent":%d}`, was.Percent)); err == nil {
			_, err = h.volume(fmt.Sprintf(`{"action":"mute","muted":%t}`, was.Muted))
		}
	}
	if err != nil {
		return fmt.Errorf("leave the volume at %d%%: %w; check it by hand", was.Percent, err)
	}
	return nil
}
