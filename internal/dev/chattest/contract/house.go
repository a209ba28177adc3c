package contract

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/chattest"
	"comstar/internal/dev/rig"
	"comstar/internal/hub/voice"
	"comstar/internal/hub/voice/turn"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

// awkward is a hosted server's tool. Its schema is valid, and real servers refuse it as it is.
const awkward = `{"name":"mail_search","description":"Search the mail.","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object",
	"properties":{"id":{"type":"string","pattern":"\\d+"},"anything":true,"text":{"type":"string","maxLength":100000}}}}`

// realTools are what a hub lists with these built-in services, and awkward.
func realTools(t *testing.T, builtins ...string) []tool.Listing {
	config := "mcp:\n  services:\n"
	for _, name := range builtins {
		config += fmt.Sprintf("    - {builtin: %s, backend: {type: simulated}}\n", name)
	}
	dir := rig.Files(t, map[string]string{"agent.yaml": config})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))
	defer hub.Stop()
	var answer struct {
		Result struct{ Tools []json.RawMessage }
	}
	hub.Post("/mcp", hub.Token("resident"), `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Want(200).Decode(&answer)
	tools, err := tool.ReadListings(append(answer.Result.Tools, json.RawMessage(awkward)))
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

// A house is a turn's surroundings. Its sound is text, and every tool gives the same result.
type house struct {
	turn.Router // for the methods that a model's turn has no use for

	tools    []tool.Listing
	result   string
	question string
	said     chan string
}

// ask holds one spoken turn, and returns what was said to it. In a bubble the turn's time stands still, however slow the model.
func (h house) ask(t *testing.T, judge Peer, script ...string) (said string, server *chattest.Server) {
	synctest.Test(t, func(t *testing.T) {
		h.said = make(chan string, 1)
		talk := &turn.Talk{Rooms: map[string]turn.Room{"kitchen": {Model: chattest.Model}}}
		host := &turn.Host{Voice: &h, Router: &h, Talk: func() *turn.Talk { return talk }, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
		go func() { _ = host.Run(t.Context()) }()
		synctest.Wait() // which would never return once a server listens
		server = chattest.Before(t, judge.Handler, script...)
		talk.Chat.URL = server.URL
		host.Woken("kitchen")
		said = <-h.said
	})
	return said, server
}

func (h *house) Hear(_ context.Context, _ string, _ time.Duration, afterWake bool) (voice.Utterance, error) {
	if !afterWake {
		return voice.Utterance{}, nil
	}
	return voice.Utterance{PCM: []byte(h.question), Text: func(context.Context) (string, error) { return h.question, nil }}, nil
}

func (*house) Caption(context.Context, string, string) {}

func (h *house) Say(_ context.Context, _, text string) (bool, error) {
	h.said <- text
	return false, nil
}

func (h *house) SayEach(ctx context.Context, room string, sentences <-chan string) (bool, error) {
	var all []string
	for sentence := range sentences {
		all = append(all, sentence)
	}
	return h.Say(ctx, room, strings.Join(all, " "))
}

func (*house) Providers() ([]*router.Provider, <-chan struct{}) { return nil, nil }

func (h *house) Tools(caller.Caller) []tool.Listing { return h.tools }

func (h *house) Find(name string) (tool.Listing, bool) {
	i := slices.IndexFunc(h.tools, func(l tool.Listing) bool { return l.Name == name })
	if i < 0 {
		return tool.Listing{}, false
	}
	return h.tools[i], true
}

func (h *house) Call(context.Context, tool.Call) (tool.Result, error) {
	return tool.Success(map[string]string{"text": strings.TrimSpace(h.result)}), nil
}
