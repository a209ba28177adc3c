package fullcard_test

import (
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/protocol/terminal"
)

func TestTimersHoldOnACardThatFillsUp(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	if c == nil {
		return
	}
	hub := rig.StartHub(t)
	term := c.terminal(hub)
	term.Start()
	hub.WaitOnline("hall")
	client := hub.Connect("/mcp", hub.Token("resident"))
	c.Fill()
	for minutes := range 12 {
		var set terminal.TimerSet
		client.Call("timer_set", rig.Args{"seconds": 600 + 60*minutes, "name": "the slow roast in the lower oven"}).OK().Decode(&set)
		if set.Warning != "" {
			t.Errorf("timer %d: %s", set.ID, set.Warning)
		}
	}
	client.Call("timer_cancel", rig.Args{"id": 1}).OK()
	term.Kill()
	hub.WaitOffline("hall")
	term.Start()
	hub.WaitOnline("hall")
	var list terminal.TimerList
	client.Call("timer_list", nil).OK().Decode(&list)
	if len(list.Timers) != 11 || list.Timers[0].ID != 2 {
		t.Errorf("after a restart: %+v", list.Timers)
	}
}
