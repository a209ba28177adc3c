//go:build chaos

package chaos

import (
	"context"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"comstar/internal/dev/rig"
)

const faultsAtOnce = 3

// A fault begins, and returns what ends it: nil if it is over already.
type fault struct {
	name  string
	begin func() (end func())
}

// torment deals faults from a shuffled deck, under load, for half the run and
// at least once through. It returns when every call has ended and all works again.
func (w *world) torment(calls *load, deck []fault) {
	until := time.Now().Add(*duration / 2)
	ctx, stop := context.WithCancel(w.t.Context())
	defer stop()
	calls.start(ctx, until)
	for dealt := 0; (dealt < len(deck) || time.Now().Before(until)) && !w.t.Failed(); {
		if dealt%len(deck) == 0 {
			w.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		left := deck[dealt%len(deck):]
		hand := left[:min(faultsAtOnce, len(left))]
		dealt += len(hand)
		time.Sleep(w.between(500*time.Millisecond, 2*time.Second))
		w.inflict(hand, w.between(time.Second, 8*time.Second), calls)
	}
	stop()
	calls.running.Wait()
	calls.awaitRecovery()
}

func (w *world) inflict(hand []fault, length time.Duration, calls *load) {
	var names []string
	for _, f := range hand {
		names = append(names, f.name)
		if end := f.begin(); end != nil {
			defer end()
		}
	}
	w.say("%6d calls; for %v: %s", calls.made.Load(), length.Round(100*time.Millisecond), strings.Join(names, ", "))
	time.Sleep(length)
}

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.random.Int64N(int64(most-least)))
}

func (w *world) faults() []fault {
	onLink := func(name string, begin func(*rig.Terminal)) fault {
		return fault{name, func() func() {
			term := []*rig.Terminal{w.kitchen, w.hall}[w.random.IntN(2)]
			begin(term)
			return func() { term.Link.Resume(); term.Link.Shape(0, 0) }
		}}
	}
	return []fault{
		onLink("cut a link", func(term *rig.Terminal) { term.Link.Cut() }),
		onLink("stall a link", func(term *rig.Terminal) { term.Link.Stall() }),
		onLink("delay a link", func(term *rig.Terminal) { term.Link.Shape(0, w.between(50*time.Millisecond, time.Second)) }),
		onLink("throttle a link", func(term *rig.Terminal) { term.Link.Shape(8000<<w.random.IntN(5), 0) }),
		{"cut both links with answers under way", func() func() {
			for _, term := range []*rig.Terminal{w.kitchen, w.hall} {
				term.Link.Shape(0, 400*time.Millisecond)
				time.Sleep(time.Second)
				term.Link.Cut()
				term.Link.Shape(0, 0)
			}
			return nil
		}},
		{"unplug audio", w.unplugAudio},
		{"fill the hub's disk", func() func() { return w.fillDisk(w.hub.Process) }},
		{"fill the kitchen's disk", func() func() { return w.fillDisk(w.kitchen.Process) }},
		{"fill the hall's disk", func() func() { return w.fillDisk(w.hall.Process) }},
		{"hang the stdio providers", func() func() { return w.stdio.shut(w.t) }},
		{"hang the HTTP provider", func() func() { return w.remote.shut(w.t) }},
		{"hang the device", func() func() { return w.device.shut(w.t) }},
	}
}

func (w *world) kills() []fault {
	kill := func(name string, stop func(), start func()) fault {
		return fault{"kill " + name, func() func() {
			stop()
			time.Sleep(w.between(0, time.Second))
			start()
			return nil
		}}
	}
	return []fault{
		kill("the hub", func() { w.hubChanges.Add(1); w.hub.Kill() }, func() { w.hub.Start(); w.hubChanges.Add(1) }),
		kill("the kitchen", w.kitchen.Kill, func() { w.kitchen.Start() }),
		kill("the hall", w.hall.Kill, func() { w.hall.Start() }),
	}
}

func (w *world) unplugAudio() (end func()) {
	switch w.random.IntN(3) {
	case 0:
		w.pulse.UnplugSpeaker(w.t)
		return func() { w.pulse.PlugSpeaker(w.t) }
	case 1:
		w.pulse.UnplugMic(w.t)
		return func() { w.pulse.PlugMic(w.t) }
	default:
		w.pulse.StopServer(w.t)
		return func() { w.pulse.StartServer(w.t) }
	}
}

// fillDisk has the kernel fail a program's every write to a file. A child
// started meanwhile inherits the limit, which the providers here never meet.
func (w *world) fillDisk(p *rig.Process) (end func()) {
	var usual unix.Rlimit
	w.must(unix.Prlimit(p.PID(), unix.RLIMIT_FSIZE, nil, &usual))
	w.must(unix.Prlimit(p.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
	return func() { w.must(unix.Prlimit(p.PID(), unix.RLIMIT_FSIZE, &usual, nil)) }
}
