package services

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

func TestAServiceOnATerminal(t *testing.T) {
	t.Parallel()
	const feed = "kitchen_feeder_feed"
	device, hub := newFeeder(t), rig.StartHub(t)
	term := hub.AddTerminal("kitchen", device.config, rig.Proxied())
	token := hub.Token("resident")
	client := hub.Connect("/mcp", token)
	wait.For(t, "the tool to be listed", func() bool { return slices.Contains(client.Names(), feed) })

	device.answer()
	client.Call(feed, portion("a")).OK().Is(`{"total":1}`)
	hub.Connect("/mcp/client.feeder/kitchen", token).Call("feed", portion("a")).OK().Is(`{"total":1}`)

	// The tunnel is cut while the feeder works. The terminal knows the outcome when it is back.
	answered := client.Go(feed, portion("b"))
	device.await(2)
	term.Link.Cut()
	id := answered().Fails(tool.Unknown).Operation
	if ops := doubts(hub); len(ops) != 1 || ops[0].ID != id || ops[0].Key != "b" {
		t.Fatalf("in doubt: %+v", ops)
	}
	device.answer()
	wait.For(t, "the doubt to be settled", func() bool { return len(doubts(hub)) == 0 })
	client.Call(feed, portion("b")).OK().Is(`{"total":2}`)

	// The terminal dies while the feeder works, and comes back with no journal.
	answered = client.Go(feed, portion("c"))
	device.await(3)
	term.Kill()
	id = answered().Fails(tool.Unknown).Operation
	client.Call(feed, rig.Args{"grams": 1}).Fails(tool.Unavailable)
	files, _ := filepath.Glob(filepath.Join(term.Data, "journal.db*"))
	for _, file := range files {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
	term.Start()
	device.answer()
	wait.For(t, "the terminal to take orders", func() bool { return client.Call(feed, rig.Args{"grams": 1}).Succeeded() })
	for _, key := range []string{"c", "d", ""} { // each has the terminal asked
		if got := client.Call(feed, portion(key)).Fails(tool.Unknown).Operation; got != id {
			t.Errorf("the key %q names %s, want %s", key, got, id)
		}
	}
	hub.Run("reconcile", "--resolve", id, "committed").OK()
	client.Call(feed, portion("c")).OK()
	device.want(4)
}
