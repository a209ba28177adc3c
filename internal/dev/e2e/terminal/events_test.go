package terminal_test

import (
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

type eventPage struct {
	Events []struct{ Type string }
	Cursor string
	Missed bool
}

// follower reads a room's events with a cursor.
type follower struct {
	t      *testing.T
	client *rig.Client
	cursor string
}

// until reads up to an event of this type, and reports whether any page said that some were missed.
func (f *follower) until(kind string) (missed bool) {
	f.t.Helper()
	wait.For(f.t, "the event "+kind, func() bool {
		var page eventPage
		f.client.Call("wait_for_event", rig.Args{"after": f.cursor, "timeout_ms": 1000}).OK().Decode(&page)
		f.cursor = page.Cursor
		missed = missed || page.Missed
		for _, event := range page.Events {
			if event.Type == kind {
				return true
			}
		}
		return false
	})
	return missed
}

func sleepAndWake(term *rig.Terminal) {
	term.Post("sleep", `{"action":"enter"}`)
	term.Post("sleep", `{"action":"exit"}`)
}

// cut drops what a stalled link holds, and returns once the terminal has noticed.
func cut(t *testing.T, term *rig.Terminal) {
	term.Link.Cut()
	wait.For(t, "the terminal to miss the hub", func() bool {
		var status struct{ Link struct{ State string } }
		term.Get("status").Decode(&status)
		return status.Link.State == "offline"
	})
}

func TestLostEventsAreReportedAsMissed(t *testing.T) {
	t.Parallel()
	for loss, outage := range map[string]func(*testing.T, *rig.Terminal){
		"none": cut,
		"overflow": func(t *testing.T, term *rig.Terminal) {
			cut(t, term)
			for range 33 {
				sleepAndWake(term)
			}
		},
		"restart": func(t *testing.T, term *rig.Terminal) {
			cut(t, term)
			sleepAndWake(term)
			term.Restart()
		},
	} {
		t.Run(loss, func(t *testing.T) {
			t.Parallel()
			hub := rig.StartHub(t)
			term := hub.AddTerminal("hall", rig.Proxied())
			f := &follower{t: t, client: hub.Connect("/mcp", hub.Token("resident"))}
			var page eventPage
			f.client.Call("wait_for_event", rig.Args{"timeout_ms": 0}).OK().Decode(&page)
			f.cursor = page.Cursor
			sleepAndWake(term)
			if f.until("awake") {
				t.Error("events were missed while the link was up")
			}

			term.Link.Stall()
			outage(t, term)
			term.Post("sleep", `{"action":"enter"}`)
			term.Link.Resume()
			if missed := f.until("sleep"); missed != (loss != "none") {
				t.Errorf("missed is %v", missed)
			}
		})
	}
}
