package turn

import (
	"slices"
	"testing"

	"comstar/internal/dev/chattest"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/wake"
)

func TestAGuestSetsATimerAndSaysStop(t *testing.T) {
	t.Parallel()
	const request = "start a timer for five seconds"
	k := start(t, chattest.Start(t).URL, recogniser(t, request))
	k.pulse.Echo(t)
	word := "okay nabu" // ends it too, for a build that could not fetch the other model
	if wake.HearsStop() {
		word = "stop"
	}
	stop := pulsetest.Speech(t, "rms", word)
	k.ask(t, request)
	k.hub.WaitLog(`user=guest by=command outcome=ok`)
	state := func() string {
		var list terminal.TimerList
		k.client.Call("timer_list", rig.Args{"room": "kitchen"}).OK().Decode(&list)
		if len(list.Timers) != 1 || list.Timers[0].Seconds != 5 {
			t.Fatalf("the timers are %+v", list.Timers)
		}
		return list.Timers[0].State
	}
	wait.For(t, "the timer to ring", func() bool { return state() == terminal.StateRinging })
	room := k.pulse.Record(t)
	wait.For(t, "the bell", func() bool { return slices.Contains(pulsetest.Pitches(room.Samples()), 880) })
	k.feed(t, stop)
	wait.For(t, word+" to end it", func() bool { return state() == terminal.StateStopped })
}
