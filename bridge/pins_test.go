package bridge

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/gpio/gpiotest"

	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

// board is GPIO1 to GPIO3 for buttons, and GPIO4 for the LED.
type board map[string]*gpiotest.Pin

// wire runs an online bridge's pins, under synctest.
func wire(t *testing.T, pins string) (*bridge, board) {
	b, wired := openVirtual(t, Options{Audio: "virtual", Display: "off"}, "pins: "+pins), board{}
	for _, name := range []string{"GPIO1", "GPIO2", "GPIO3", "GPIO4"} {
		wired[name] = &gpiotest.Pin{N: name, EdgesChan: make(chan gpio.Level)}
	}
	b.room.Show(func(s *room.State) { s.Link.Online = true })
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		b.panel.Find = func(name string) (gpio.PinIO, error) {
			if pin, ok := wired[name]; ok {
				return pin, nil
			}
			return nil, errors.New("no pin " + name)
		}
		b.panel.Run(t.Context())
	}()
	t.Cleanup(func() { <-stopped })
	synctest.Wait()
	return b, wired
}

func (b board) press(name string) {
	for _, level := range []gpio.Level{gpio.Low, gpio.High} {
		b[name].EdgesChan <- level
		time.Sleep(100 * time.Millisecond)
	}
}

// wantLED watches it for two seconds.
func (b board) wantLED(t *testing.T, want string) {
	t.Helper()
	synctest.Wait()
	led, flips := b["GPIO4"], 0
	for last, end := led.Read(), time.Now().Add(2*time.Second); time.Now().Before(end); last = led.Read() {
		time.Sleep(50 * time.Millisecond)
		if synctest.Wait(); led.Read() != last {
			flips++
		}
	}
	got := map[int]string{0: "dark", 2: "a blip", 4: "blinking", 20: "flickering"}[flips]
	if flips == 0 && led.Read() == gpio.High {
		got = "lit"
	}
	if got != want {
		t.Errorf("the LED is %q, with %d flips; want %s", got, flips, want)
	}
}

func TestButtonsAndLED(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, pins := wire(t, "{sleep: gpio1, mic_mute: GPIO2, volume_up: GPIO3, volume_down: GPIO9, led: GPIO4}")
		pins.wantLED(t, "lit")
		b.room.Show(func(s *room.State) { s.Link.Online = false })
		pins.wantLED(t, "blinking")
		pins.press("GPIO1")
		pins.wantLED(t, "dark")
		pins.press("GPIO2")
		pins.wantLED(t, "a blip")
		pins.press("GPIO3")
		if v, _ := b.Volume(); !b.Asleep() || !b.Mic().Muted || v.Percent != 60 || !strings.Contains(string(b.Status()), "no pin GPIO9") {
			t.Errorf("volume %d%%, status %s", v.Percent, b.Status())
		}
	})
}

func TestAPinThatAppearsLateIsPickedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := openVirtual(t, Options{Audio: "virtual", Display: "off"}, "pins: {mic_mute: GPIO17}")
		late, appears := board{"GPIO17": {N: "GPIO17", EdgesChan: make(chan gpio.Level)}}, time.Now().Add(time.Minute)
		b.panel.Find = func(name string) (gpio.PinIO, error) {
			if time.Now().Before(appears) {
				return nil, errors.New("no chip")
			}
			return late[name], nil
		}
		var running sync.WaitGroup
		running.Go(func() { b.panel.Run(t.Context()) })
		t.Cleanup(running.Wait)
		synctest.Wait()
		wantPart(t, b.parts(), "pins", health.Failed, "no chip")
		time.Sleep(time.Minute + 3*time.Second)
		wantPart(t, b.parts(), "pins", health.OK, "GPIO17")
		late.press("GPIO17")
		if !b.Mic().Muted {
			t.Error("the button did not mute the microphone")
		}
	})
}

func TestTheTalkButton(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, pins := wire(t, "{talk: GPIO1, led: GPIO4}")
		events := listenForEvents(t, b)
		wantQuiet := func(when string) {
			t.Helper()
			frame := b.audio.NextFrame()
			if time.Sleep(time.Second); b.screen.Scene().Listening || b.audio.NextFrame() != frame {
				t.Errorf("%s, it still listens or keeps sound", when)
			}
		}
		b.SetAsleep(true)
		pins.press("GPIO1")
		pins.wantLED(t, "flickering")
		want := []terminal.Event{{Type: terminal.Slept}, {Type: terminal.Button, Detail: terminal.TalkButton}, {Type: terminal.Woke}}
		if got := events.take(); !slices.Equal(got, want) || !b.screen.Scene().Listening || b.Mic().LastWakeAgoMs != nil {
			t.Errorf("events = %v, want %v, listening, and no wake word", got, want)
		}
		if heard, _ := b.listener.Listen(t.Context(), terminal.Listen{WaitMs: 3000, MaxMs: 9000, AfterWake: true}); heard.Fault != nil {
			t.Errorf("the hub could not take it up: %v", heard.Fault)
		}
		pins.wantLED(t, "lit")
		wantQuiet("after the hub has listened")

		pins.press("GPIO1")
		time.Sleep(5 * time.Second)
		wantQuiet("with no answer from the hub")

		b.MuteMic(true)
		events.take()
		if pins.press("GPIO1"); b.screen.Scene().Listening || len(events.take()) > 0 {
			t.Error("it listens while muted")
		}
	})
}
