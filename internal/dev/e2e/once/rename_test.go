package once

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

const renamedConfig = `# The kitchen, in a comment.
mcp: {services: [{builtin: iot.alert, backend: {type: terminals}}]}
vision:
  url: http://127.0.0.1:1
  cameras: {garage: "http://127.0.0.1:1/frame.jpg"}
routines:
  chime: {at: "07:00", user: ada, room: Kitchen, tool: play_tone, arguments: {tone: ack}}
  other: {at: "07:00", user: ada, room: kitchenette, tool: play_tone, arguments: {tone: ack}}
`

func (h *home) awaitScreen(name string) {
	h.t.Helper()
	wait.For(h.t, "the terminal to be called "+name, func() bool {
		var status struct{ Link struct{ Room string } }
		h.term.Get("status").Decode(&status)
		return status.Link.Room == name
	})
}

func TestARenamedRoomKeepsAllAndGivesNothingAway(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	onHub, config := configure(t, map[string]string{"agent.yaml": renamedConfig})
	onTerminal, _ := configure(t, d.feeder(""))
	h := &home{Hub: rig.StartHub(t, onHub), t: t}
	h.term, h.token = h.AddTerminal("kitchen", onTerminal), h.Token("cook", "--rooms", "kitchen")
	changed := make(chan struct{}, 100)
	client := rig.Connect(t, rig.Transport(h.URL+"/mcp", h.token, nil), rig.Session, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
	})
	wait.For(t, "its service", func() bool { return slices.Contains(client.Names(), "kitchen_feeder_feed") })
	stranger := h.Token("lodger", "--rooms", "attic")
	h.Run("invite", "hall").OK()
	h.Run("invite", "kitchen").OK()
	for name, why := range map[string]string{"Hall": "in use", "attic": "would gain the room", "garage": config + ":5", "all": "reserved"} {
		h.Run("rename", "kitchen", name).Fails(1, why)
	}
	h.Run("rename", "cellar", "den").Fails(1, "no terminal")
	backup := filepath.Join(t.TempDir(), "backup.tar.gz")
	h.Run("backup", backup).OK()

	// It has a spent key, a doubt, a timer, an alert, a wait and a call under way.
	keyed, doubtful := with(letter, "idempotency_key", "k"), rig.Args{"text": "in doubt"}
	succeeds(t, h.call("/mcp", "kitchen_feeder_feed", keyed))
	d.setMute(true)
	doubt := fails(t, h.call("/mcp", "kitchen_feeder_feed", doubtful), tool.Unknown).Operation
	d.setMute(false)
	client.Call("timer_set", rig.Args{"seconds": 3600, "name": "pasta"}).OK()
	client.Call("iot_alert_trigger", rig.Args{"message": "Smoke", "room": "kitchen"}).OK()
	var page struct {
		Cursor string
		Missed bool
		Events []struct{ Type, Room string }
	}
	client.Call("wait_for_event", rig.Args{"timeout_ms": 0}).OK().Decode(&page)
	waiting := client.Go("wait_for_event", rig.Args{"after": page.Cursor, "timeout_ms": 25000})
	release := d.hold()
	running := client.Go("kitchen_feeder_feed", rig.Args{"text": "under way"})
	d.await(3)
	for len(changed) > 0 {
		<-changed
	}

	notes := h.Run("rename", "KITCHEN", "Big Galley")
	notes.OK()
	if !strings.Contains(notes.Stderr, config+":7 ") || strings.Count(notes.Stderr, config) != 1 || strings.Contains(notes.Stderr, "screen") {
		t.Errorf("the notes are:\n%s", notes.Stderr)
	}
	h.awaitScreen("Big Galley")
	release()
	running().OK()
	wait.For(t, "word of the new list", func() bool { return len(changed) > 0 })
	if names := client.Names(); !slices.Contains(names, "big_galley_feeder_feed") || slices.Contains(names, "kitchen_feeder_feed") {
		t.Errorf("the tools are %v", names)
	}
	if tickets := h.Run("ticket", "list").OK(); !strings.Contains(tickets, "Big Galley") {
		t.Errorf("the tickets are:\n%s", tickets)
	}
	kept := func(key string, tools ...string) {
		t.Helper()
		before, _ := d.seen()
		for _, name := range tools {
			succeeds(t, h.call("/mcp", name, keyed), "earlier result")
			fails(t, h.call("/mcp", name, doubtful), tool.Unknown)
		}
		d.want(len(before))
		if doubts := h.doubts(); len(doubts) != 1 || doubts[0].ID != doubt || doubts[0].Room != key {
			t.Errorf("in doubt: %+v", doubts)
		}
		succeeds(t, h.call("/mcp", "timer_list", rig.Args{"room": key}), "pasta")
		if result, _, _ := h.Send("/mcp", stranger, "timer_list", rig.Args{"room": key}).Answer(wait.Patience); !result.IsError {
			t.Error("another room's token reaches it")
		}
	}
	kept("big_galley", "big_galley_feeder_feed", "kitchen_feeder_feed")
	succeeds(t, h.call("/mcp", "iot_alert_list", nil), `"room":"big_galley"`)
	succeeds(t, h.call("/mcp", "iot_alert_clear", rig.Args{"room": "big galley"}), `"cleared":1`)
	client.Call("sleep_enter", nil).OK()
	waiting().OK().Decode(&page)
	if got := fmt.Sprint(page.Events, page.Missed); got != "[{sleep big_galley}] false" {
		t.Errorf("the wait gave %s", got)
	}
	client.Call("sleep_exit", nil).OK()
	if links := strings.Count(h.Log(), "terminal online"); links != 1 {
		t.Errorf("the terminal linked %d times", links)
	}

	// A new room with the old name inherits nothing.
	other := h.AddTerminal("kitchen", onTerminal)
	owner := h.Connect("/mcp", h.Token("cook"))
	wait.For(t, "the new room's service", func() bool { return slices.Contains(owner.Names(), "kitchen_feeder_feed") })
	fails(t, h.call("/mcp", "kitchen_feeder_feed", keyed), tool.PermissionDenied)
	fails(t, h.call("/mcp", "volume_get", rig.Args{"room": "kitchen"}), tool.PermissionDenied)
	owner.Call("kitchen_feeder_feed", keyed).OK()
	d.want(4)
	other.Kill()

	// Only the spelling changes, while the terminal is away; then the hub crashes.
	h.term.Stop()
	h.WaitOffline("big galley")
	if out := h.Run("rename", "big_galley", "Big-galley"); out.Code != 0 || !strings.Contains(out.Stderr, "next connects") {
		t.Errorf("got %+v", out)
	}
	h.Kill()
	h.term.Start()
	h.awaitScreen("Big Galley")
	h.Start()
	h.awaitScreen("Big-galley")
	h.WaitOnline("big galley")
	kept("big_galley", "big_galley_feeder_feed")

	h.Stop()
	if out := h.Run("restore", "--force", backup); out.Code != 0 || !strings.Contains(out.Stderr, "`comstar rename kitchen \"Big-galley\"`") {
		t.Errorf("got %+v", out)
	}
	h.Start()
	h.awaitScreen("kitchen")
	h.WaitOnline("kitchen")
	kept("kitchen", "kitchen_feeder_feed")
}
