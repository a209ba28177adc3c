package events

import (
	"testing"

	"comstar/internal/protocol/terminal"
)

func TestAGapInATerminalsNumbersIsMissedOnce(t *testing.T) {
	for name, next := range map[string]struct {
		terminal.Event
		missed bool
	}{
		"the next event":       {terminal.Event{Type: terminal.Woke, Number: 9}, false},
		"an unknown type":      {terminal.Event{Number: 9}, false},
		"the hub's own":        {terminal.Event{Type: terminal.Offline}, false},
		"a new link":           {terminal.Event{Type: terminal.Greet, Run: "a", Number: 8}, false},
		"lost with a link":     {terminal.Event{Type: terminal.Greet, Run: "a", Number: 9}, true},
		"a restart":            {terminal.Event{Type: terminal.Greet, Run: "b", Number: 8}, true},
		"skipped":              {terminal.Event{Type: terminal.Woke, Number: 10}, true},
		"lost in the terminal": {terminal.Event{Type: terminal.Missed, Number: 9}, true},
	} {
		l := New()
		cursor := poll(t, l, "", "hall").Cursor
		l.Receive("hall", terminal.Event{Type: terminal.Greet, Run: "a", Number: 7})
		l.Receive("hall", terminal.Event{Type: terminal.Slept, Number: 8})
		l.Receive("hall", next.Event)
		page := poll(t, l, cursor, "hall")
		if page.Missed != next.missed || poll(t, l, page.Cursor, "hall").Missed || poll(t, l, cursor, "attic").Missed {
			t.Errorf("%s: %+v", name, page)
		}
	}
}
