//go:build release

package release

import (
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

func TestLooseArgumentsMatchTheReleasesJournalAndSuitItsBridge(t *testing.T) {
	t.Parallel()
	h := newHouse(t)
	h.hub.Restart(rig.Programs(""))
	h.hub.WaitOnline("kitchen")
	client := h.hub.Connect("/mcp", h.token)
	client.Call("feeder_feed", rig.Args{"grams": "20", "idempotency_key": "monday"}).OK().Is(`{"total":1}`)
	client.Call("kitchen_feeder_feed", rig.Args{"grams": "20", "idempotency_key": "monday"}).OK().Is(`{"total":2}`)
	if got := client.Call("feeder_feed", rig.Args{"grams": "13", "repeat_of": nil}).Fails(tool.Unknown).Operation; got != h.doubt {
		t.Errorf("the doubt is %s, want %s", got, h.doubt)
	}
	client.Call("kitchen_feeder_feed", rig.Args{"grams": "5"}).OK().Is(`{"total":4}`)
	client.Call("volume_set", rig.Args{"percent": "30"}).OK().Is(`{"ok":true,"percent":30,"muted":false}`)
	client.Call("set_display", rig.Args{"mode": "Clock"}).OK().Is(`{"ok":true,"mode":"clock"}`)
	client.Call("screenshot", nil).OK()
	const rooms = `{"rooms":[{"room":"kitchen","online":true,"screen":true,"speaker":true,"microphone":true,"camera":false,` +
		`"services":[{"name":"feeder"}]}]}`
	wait.For(t, "the room's devices", func() bool { return client.Call("list_rooms", nil).Has(rooms) })
}
