package once

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

func TestAnotherDeviceCannotDenyAnOperation(t *testing.T) {
	t.Parallel()
	first, second := newDevice(t), newDevice(t)
	h := start(t, first.feeder(""), "feeder_feed")
	reload := func(d *device) {
		files := feeder(fmt.Sprintf("url: %q, status_url: %q", d.url, d.url+"/{key}"), "")
		if err := os.WriteFile(h.config, []byte(files["agent.yaml"]), 0o600); err != nil {
			t.Fatal(err)
		}
		h.Run("reload").OK()
	}
	keyed := with(letter, "idempotency_key", "k")
	first.setMute(true)
	fails(t, h.call("/mcp", "feeder_feed", keyed), tool.Unknown)
	first.setMute(false)

	reload(second)
	fails(t, h.call("/mcp", "feeder_feed", keyed), tool.Unknown)
	second.want(0)

	reload(first) // whose denial counts
	succeeds(t, h.call("/mcp", "feeder_feed", keyed))
}

func TestAnOlderJournalCannotDenyAnOperation(t *testing.T) {
	t.Parallel()
	const feed = "kitchen_feeder_feed"
	d := newDevice(t)
	h := start(t, d.feeder(""), feed)
	succeeds(t, h.call("/mcp", feed, rig.Args{"text": "before the copy"}))
	copies := map[string][]byte{}
	for _, name := range []string{"journal.db", "journal.db-wal"} {
		copies[name], _ = os.ReadFile(filepath.Join(h.term.Data, name))
	}

	keyed := with(letter, "idempotency_key", "k")
	release := d.hold()
	call := h.Send("/mcp", h.token, feed, keyed)
	d.await(2)
	h.term.Kill()
	release()
	result, _, _ := call.Answer(wait.Patience)
	fails(t, result, tool.Unknown)

	_ = os.Remove(filepath.Join(h.term.Data, "journal.db-shm"))
	for name, data := range copies {
		if err := os.WriteFile(filepath.Join(h.term.Data, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	h.term.Start()
	h.WaitOnline("kitchen")
	fails(t, h.call("/mcp", feed, keyed), tool.Unknown)
	d.want(2)
}
