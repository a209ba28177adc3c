package timer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/audio"
	"comstar/internal/dev/must"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // as on the image
	goleak.VerifyTestMain(m)
}

// A pi is a terminal with no clock of its own, and a hub whose clock runs on while it is off.
type pi struct {
	*Keeper
	t       *testing.T
	data    string
	boots   int
	booted  time.Time
	hubZone *time.Location
	hubSkew time.Duration
	stop    func()
}

// Open makes the pi its own /proc.
func (p *pi) Open(name string) (fs.File, error) {
	return fstest.MapFS{
		"proc/sys/kernel/random/boot_id": {Data: fmt.Appendln(nil, "boot", p.boots)},
		"proc/uptime":                    {Data: fmt.Appendf(nil, "%.2f 1.00\n", time.Since(p.booted).Seconds())},
	}.Open(name)
}

// onPi runs a test in fake time, which starts at the given time in Berlin.
func onPi(t *testing.T, start string, test func(p *pi)) {
	synctest.Test(t, func(t *testing.T) {
		berlin, err := time.LoadLocation("Europe/Berlin")
		must.Succeed(t, err)
		now, err := time.ParseInLocation("2006-01-02 15:04", start, berlin)
		must.Succeed(t, err)
		p := &pi{t: t, data: t.TempDir(), booted: time.Now(), hubZone: berlin, hubSkew: time.Until(now)}
		p.start()
		defer func() { p.stop() }()
		p.greet()
		test(p)
	})
}

func (p *pi) newKeeper() *Keeper {
	log := slog.New(slog.DiscardHandler)
	return &Keeper{
		Room: &room.Room{Data: p.data, Log: log, Draw: func() error { return nil }}, Root: p, Log: log,
		Synced: func() bool { return false },
	}
}

func (p *pi) start() {
	k := p.newKeeper()
	var err error
	k.Audio, err = audio.Open(audio.Config{Backend: "off"})
	must.Succeed(p.t, err)
	must.Succeed(p.t, k.Restore())
	ctx, cancel := context.WithCancel(p.t.Context())
	var running sync.WaitGroup
	running.Go(func() { k.Run(ctx) })
	p.Keeper, p.stop = k, func() {
		cancel()
		running.Wait()
		must.Succeed(p.t, k.Audio.Close())
	}
	synctest.Wait()
}

// greet gives the hub's time as it crosses the tunnel: with offsets, and no zone.
func (p *pi) greet() {
	var hello terminal.Hello
	data, _ := json.Marshal(terminal.HelloAt(time.Now().Add(p.hubSkew).In(p.hubZone)))
	must.Succeed(p.t, json.Unmarshal(data, &hello))
	p.Room.Update(func(s *room.State) {
		s.Clock.Set(hello.Time)
		s.Clock.ExpectChange(hello.OffsetChange)
	})
	synctest.Wait()
}

func (p *pi) file() string {
	synctest.Wait()
	data, err := os.ReadFile(filepath.Join(p.data, storeFile))
	must.Succeed(p.t, err)
	return string(data)
}

func (p *pi) write(text string) {
	must.Succeed(p.t, os.WriteFile(filepath.Join(p.data, storeFile), []byte(text), 0o600))
}

// cutPower leaves no chance to save. The bridge starts 20 s after the power is back.
func (p *pi) cutPower(length time.Duration) {
	card := p.file()
	p.stop()
	p.write(card)
	time.Sleep(length)
	p.boots, p.booted = p.boots+1, time.Now()
	time.Sleep(20 * time.Second)
	p.start()
}

func (p *pi) set(request terminal.TimerRequest) terminal.TimerSet {
	p.t.Helper()
	set, err := p.SetTimer(request)
	must.Succeed(p.t, err)
	return set
}

// after checks the room's state, which the keeper must have changed by itself, and then the list.
func (p *pi) after(wait time.Duration, want string) {
	p.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	if state := p.Room.Snapshot(); state.Ringing() != strings.HasPrefix(want, "ringing") {
		p.t.Errorf("the room shows %+v, want %q", state.Timers, want)
	}
	var got []string
	for _, t := range p.ListTimers() {
		got = append(got, strings.TrimSpace(fmt.Sprint(t.State, " ", time.Duration(t.Left)*time.Second, " ", t.Note)))
	}
	if strings.Join(got, "; ") != want {
		p.t.Errorf("the timers are %q, want %q", got, want)
	}
}

const evening = "2027-01-10 22:00"

var tenMinutes, atSeven = terminal.TimerRequest{Seconds: 600, Name: "pasta"}, terminal.TimerRequest{At: "07:00"}

func TestATimerRingsOnTimeAndGivesUp(t *testing.T) {
	onPi(t, evening, func(p *pi) {
		if set := p.set(tenMinutes); !strings.Contains(set.Warning, "speaker") || set.Left != 600 {
			t.Errorf("with no speaker, it answers %+v", set)
		}
		p.Room.SetAsleep(true)
		p.after(10*time.Minute-time.Millisecond, "running 1s")
		p.after(time.Millisecond, "ringing 0s")
		p.after(ringFor-time.Second, "ringing 0s")
		p.after(time.Second, "missed 0s "+noteUnanswered)
		p.cutPower(time.Minute)
		p.after(0, "missed 0s "+noteUnanswered)
		p.after(keepMissed, "")
	})
}

func TestPeopleEndOnlyTheRinging(t *testing.T) {
	for _, by := range []room.Interruption{room.Stopped, room.Addressed} {
		onPi(t, evening, func(p *pi) {
			p.set(terminal.TimerRequest{Seconds: 60})
			p.set(tenMinutes)
			p.Room.Playback.Interrupt(by)
			p.after(time.Minute, "ringing 0s; running 9m0s")
			p.Room.Playback.Interrupt(by)
			p.after(0, "stopped 0s; running 9m0s")
			p.after(keepStopped, "running 8m30s")
			p.cutPower(0)
			p.greet()
			p.after(0, "running 8m10s")
		})
	}
}

func TestAJumpOfTheClockMovesAlarmsAlone(t *testing.T) {
	onPi(t, evening, func(p *pi) {
		p.set(tenMinutes)
		p.set(atSeven)
		jump := func(by time.Duration) {
			p.hubSkew += by
			p.greet()
		}
		jump(time.Hour)
		p.after(0, "running 10m0s; running 8h0m0s")
		jump(-2 * time.Hour)
		p.after(0, "running 10m0s; running 10h0m0s")
		p.cutPower(40 * time.Second)
		p.greet()
		p.after(0, "running 9m0s; running 9h59m0s")
		jump(10 * time.Hour)
		p.after(0, "ringing 0s "+noteClock+"; running 9m0s")
		p.Room.Playback.Interrupt(room.Stopped)
		jump(-time.Hour)
		p.after(time.Minute, "running 8m0s")
	})
}

func TestSummerTimeWithTheHubAway(t *testing.T) {
	for start, night := range map[string]time.Duration{"2027-03-27 22:00": 8 * time.Hour, "2027-10-30 22:00": 10 * time.Hour} {
		onPi(t, start, func(p *pi) {
			if set := p.set(atSeven); !strings.Contains(set.Due, "T07:00:00") {
				t.Errorf("it is due at %s", set.Due)
			}
			p.after(night-time.Second, "running 1s")
			p.after(time.Second, "ringing 0s")
		})
	}
}

func TestARestartOfTheBridgeLosesNoTime(t *testing.T) {
	onPi(t, evening, func(p *pi) {
		p.set(tenMinutes)
		p.set(atSeven)
		p.stop()
		time.Sleep(3 * time.Minute)
		p.start()
		p.after(0, "running 7m0s; running 8h57m0s")
		p.stop()
		time.Sleep(8 * time.Minute)
		p.start()
		p.after(0, "ringing 0s "+noteOff+"; running 8h49m0s")
	})
}

func TestAPowerCut(t *testing.T) {
	for _, c := range []struct {
		cut            time.Duration
		withHub, event string
	}{
		{time.Minute, "running 3m10s", ""},
		{10 * time.Minute, "ringing 0s " + noteOff, terminal.TimerRang},
		{3 * time.Hour, "missed 0s " + noteOff, terminal.TimerMissed},
	} {
		onPi(t, evening, func(p *pi) {
			p.set(tenMinutes)
			time.Sleep(5*time.Minute + 30*time.Second)
			p.cutPower(c.cut)
			p.after(0, "running 4m40s "+noteUncertain)
			p.greet()
			p.after(0, c.withHub)

			ctx, cancel := context.WithTimeout(p.t.Context(), time.Second)
			defer cancel()
			stream := httptest.NewRecorder()
			p.Room.Events.Serve(stream, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), func() <-chan struct{} { return nil })
			if told := stream.Body.String(); strings.Contains(told, `"`+c.event+`","detail":"pasta"`) != (c.event != "") {
				t.Errorf("after %v the hub is told %s", c.cut, told)
			}
		})
	}
}

func TestAHubThatComesBackInThePastPutsNothingOff(t *testing.T) {
	onPi(t, evening, func(p *pi) {
		const flatBattery = 57 * 365 * day
		p.set(tenMinutes)
		p.set(atSeven)
		p.cutPower(40 * time.Second)
		p.hubSkew -= flatBattery
		p.greet()
		p.after(0, "running 9m40s "+noteUncertain+"; running 8h59m40s "+noteUncertain)
		p.hubSkew += flatBattery
		p.greet()
		p.after(0, "running 9m0s; running 8h59m0s")
		p.hubSkew -= flatBattery
		p.greet()
		p.after(0, "running 9m0s; running 8h59m0s")
	})
}

func TestWithNoTimeAtAllItRingsLateAndNeverEarly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 8))
	for range 10 {
		onPi(t, evening, func(p *pi) {
			due := time.Now().Add(10 * time.Minute)
			p.set(tenMinutes)
			var allowed time.Duration
			for range 2 {
				time.Sleep(time.Duration(random.IntN(100)) * time.Second)
				cut := time.Duration(random.IntN(100)) * time.Second
				p.cutPower(cut)
				allowed += cut + soonestSave
			}
			for state, changed := p.Room.Subscribe(); !state.Ringing(); state, changed = p.Room.Subscribe() {
				<-changed
			}
			if late := time.Since(due); late < 0 || late > allowed {
				t.Errorf("it rang %v late, want up to %v", late, allowed)
			}
			p.after(0, "ringing 0s "+noteUncertain)
		})
	}
}

func TestWritesAreFew(t *testing.T) {
	onPi(t, evening, func(p *pi) {
		count := func(minutes int) (writes int) {
			for last := p.file(); minutes > 0; minutes-- {
				time.Sleep(time.Minute)
				p.greet()
				if now := p.file(); now != last {
					writes, last = writes+1, now
				}
			}
			return writes
		}
		if writes := count(60); writes != 0 {
			t.Errorf("%d writes with no timer", writes)
		}
		p.set(atSeven)
		if writes := count(8 * 60); writes > 75 {
			t.Errorf("%d writes in a night", writes)
		}
	})
}

func TestATimerThatCannotBeSavedSaysSo(t *testing.T) {
	onPi(t, evening, func(p *pi) {
		must.Succeed(t, os.RemoveAll(p.data))
		if set := p.set(tenMinutes); !strings.Contains(set.Warning, "a restart would lose it") || len(p.Findings()) != 1 {
			t.Errorf("it answers %+v, and finds %v", set, p.Findings())
		}
		must.Succeed(t, os.Mkdir(p.data, 0o700))
		p.after(soonestSave+time.Second, "running 8m59s")
		if !strings.Contains(p.file(), "pasta") || p.Findings() != nil {
			t.Errorf("with the disk back, it holds %s", p.file())
		}
	})
}

func TestTheStore(t *testing.T) {
	onPi(t, evening, func(p *pi) {
		for _, damaged := range []string{"{\x00", `{"version":1,"timers":[{"state":"running"}]}`} {
			p.stop()
			p.write(damaged)
			p.start()
			p.after(0, "missed 0s Lost to a damaged file: set them again")
			if aside, _ := os.ReadFile(filepath.Join(p.data, storeFile+".damaged")); string(aside) != damaged {
				t.Errorf("%q was set aside", aside)
			}
		}
		const newer = `{"version":2}`
		p.write(newer)
		if err := p.newKeeper().Restore(); !errors.Is(err, jsonfile.ErrNewer) || p.file() != newer {
			t.Errorf("a newer store gives %v, and is now %s", err, p.file())
		}
	})
}

func TestLimitsAndCancelling(t *testing.T) {
	onPi(t, evening, func(p *pi) {
		refused := func(request terminal.TimerRequest, words string) {
			t.Helper()
			if _, err := p.SetTimer(request); err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("%+v gives %v, want %q", request, err, words)
			}
		}
		refused(terminal.TimerRequest{}, "exactly one")
		refused(terminal.TimerRequest{Seconds: 1, At: "7:00"}, "exactly one")
		refused(terminal.TimerRequest{Seconds: 1, Name: strings.Repeat("é", maxName+1)}, "longer than 40")
		p.set(terminal.TimerRequest{Seconds: 1, Name: strings.Repeat("é", maxName)})
		p.set(terminal.TimerRequest{Seconds: 900, Name: " Boiled\r\nEggs "})
		for range maxTimers - 2 {
			p.set(tenMinutes)
		}
		refused(tenMinutes, "already has 12")
		time.Sleep(time.Second)
		for _, step := range []struct {
			choice    terminal.TimerChoice
			cancelled int // -1 for an error
		}{
			{terminal.TimerChoice{Name: "rice"}, -1}, {terminal.TimerChoice{Name: " "}, -1}, {terminal.TimerChoice{ID: 3, All: true}, -1},
			{terminal.TimerChoice{}, 1}, {terminal.TimerChoice{}, 0}, {terminal.TimerChoice{Name: "boiled eggs"}, 1},
			{terminal.TimerChoice{ID: 3}, 1}, {terminal.TimerChoice{ID: 3}, -1}, {terminal.TimerChoice{All: true}, 9},
		} {
			if result, err := p.CancelTimers(step.choice); (err != nil) != (step.cancelled < 0) || len(result.Cancelled) != max(step.cancelled, 0) {
				t.Errorf("%+v gives %+v, %v", step.choice, result, err)
			}
		}
		p.cutPower(0)
		p.after(0, "")
		refused(atSeven, "does not know the time")
		if id := p.set(tenMinutes).ID; id != maxTimers+1 {
			t.Errorf("the next id is %d", id)
		}
	})
}
