package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/hub/fleet"
	"comstar/internal/mcp/router"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

// A device is behind a check, and counts how often it is tried.
type device struct {
	part   string
	broken atomic.Bool
	tries  atomic.Int32
}

func (d *device) finding() health.Finding {
	if d.broken.Load() {
		return health.Fail(d.part, "no answer", "plug it in")
	}
	return health.Good(d.part, "it answered")
}

func (d *device) check() health.Check {
	return health.One(d.part, func(context.Context) health.Finding { return d.try() })
}

func (d *device) try() health.Finding {
	d.tries.Add(1)
	return d.finding()
}

// A house has simulated terminals, each named by its key.
type house struct {
	mu    sync.Mutex
	rooms map[string]fleet.Status
}

func (h *house) List() (list []fleet.Status) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range h.rooms {
		list = append(list, t)
	}
	return list
}

func (h *house) Status(room string) (fleet.Status, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t, paired := h.rooms[room]
	return t, paired
}

type rig struct {
	*Board
	house
}

func start(t testing.TB, checks ...health.Check) *rig {
	r := &rig{house: house{rooms: map[string]fleet.Status{}}}
	r.Board = New(Sources{Known: func() []health.Finding { return nil }, Checks: func() []health.Check { return checks }, Rooms: &r.house})
	t.Cleanup(r.Close)
	r.Reconfigured()
	return r
}

// A simulated terminal knows of its speaker. Only a check finds out about its other devices.
type simulated struct {
	link    *fleet.Watched
	speaker device
	others  []*device
	hung    atomic.Bool
	reads   atomic.Int32
	timer   atomic.Bool // one is running
}

func (r *rig) add(room string, others ...*device) *simulated {
	s := &simulated{speaker: device{part: "speaker"}, others: others}
	t := fleet.Status{Room: room, Online: true}
	copy(t.Pairing[:], room)
	r.house.mu.Lock()
	r.house.rooms[room] = t
	r.house.mu.Unlock()
	s.link = &fleet.Watched{Pairing: t.Pairing, Status: func() fleet.Status { return t }, Ask: s.answer}
	r.Linked(s.link)
	return s
}

func (s *simulated) answer(ctx context.Context, path string, in, out any) error {
	if s.hung.Load() {
		<-ctx.Done()
		return errors.New("it hung")
	}
	var parts []health.Finding
	if path == terminal.StateRoute.Path {
		s.reads.Add(1)
		parts = append(parts, s.speaker.finding())
	}
	asked, _ := in.(terminal.Recheck)
	for _, d := range s.others {
		if path == terminal.DoctorRoute.Path || slices.Contains(asked.Parts, d.part) {
			parts = append(parts, d.try())
		}
	}
	data, _ := json.Marshal(terminal.DoctorReport{Parts: parts})
	if path == terminal.StateRoute.Path && s.timer.Load() {
		data, _ = json.Marshal(terminal.State{Parts: parts, Timers: []terminal.Timer{{Left: int(s.reads.Load())}}})
	}
	return json.Unmarshal(data, out)
}

func pass(length time.Duration) {
	time.Sleep(length)
	synctest.Wait()
}

func (r *rig) wantProblems(t *testing.T, want ...string) Report {
	t.Helper()
	problems := r.Problems()
	var got []string
	for _, f := range problems {
		got = append(got, f.Room+"/"+f.Part)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the problems are %+v, want %v", problems, want)
	}
	return problems
}

func TestWhatTheDoctorFindsStaysUntilItIsMended(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &device{part: "chat"}
		r := start(t, model.check())
		pass(time.Hour)
		if model.tries.Load() != 0 {
			t.Fatal("a check that is not routine ran unasked")
		}
		model.broken.Store(true)
		began, changed := time.Now(), r.Changed()
		found := r.Examine(t.Context())
		if !slices.Equal(found, r.Problems()) || !wakeup.Closed(changed) {
			t.Fatalf("the doctor found %v, and the board says %v", found, r.Problems())
		}

		changed = r.Changed()
		pass(time.Hour)
		if since := r.wantProblems(t, "/chat")[0].Since; !since.Equal(began) || wakeup.Closed(changed) {
			t.Errorf("the same failure made a change, or is now since %s", since)
		}
		if tries := model.tries.Load(); tries < 12 || tries > 20 {
			t.Errorf("it was tried %d times in an hour", tries)
		}
		model.broken.Store(false)
		pass(lastRetry)
		r.wantProblems(t)
		tries := model.tries.Load()
		pass(24 * time.Hour)
		if model.tries.Load() != tries {
			t.Error("it was still tried once it worked")
		}
	})
}

func TestWhatNobodyAsksAboutIsFoundByTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		speech, disk, camera := &device{part: "speech"}, &device{part: "disk"}, &device{part: terminal.CameraPart}
		r := start(t, health.Periodic(10*time.Minute, []health.Check{speech.check()})...)
		r.add("hall", disk, camera)
		pass(24 * time.Hour)
		if speech.tries.Load() > 24*6 || disk.tries.Load() > 24 || camera.tries.Load() > 0 {
			t.Errorf("a day had %d, %d and %d tries", speech.tries.Load(), disk.tries.Load(), camera.tries.Load())
		}
		speech.broken.Store(true)
		disk.broken.Store(true)
		pass(upkeepEvery)
		r.wantProblems(t, "/speech", "hall/disk")
	})
}

func TestCallsPromptChecksButDoNotJudge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		feeder := &device{part: "service feeder"}
		r := start(t, feeder.check().Routinely())
		for range 1000 {
			r.Observe(router.Record{Provider: "feeder", Outcome: "DEVICE_ERROR"})
		}
		pass(checkGap)
		r.wantProblems(t)
		if tries := feeder.tries.Load(); tries != 1 {
			t.Errorf("a burst of failures prompted %d checks", tries)
		}

		feeder.broken.Store(true)
		r.Observe(router.Record{Provider: "feeder", Outcome: "UNAVAILABLE"})
		pass(checkGap)
		r.wantProblems(t, "/service feeder")
		pass(time.Hour + time.Second)
		feeder.broken.Store(false)
		r.Observe(router.Record{Provider: "feeder", Outcome: "ok"})
		pass(checkGap)
		r.wantProblems(t)

		feeder.broken.Store(true)
		pass(checkEvery)
		r.wantProblems(t, "/service feeder")
	})
}

func TestACallThatSucceedsAllocatesNothing(t *testing.T) {
	broken := &device{part: "service feeder"}
	broken.broken.Store(true)
	r := start(t, broken.check())
	r.Examine(t.Context())
	call := router.Record{Provider: terminal.ID, Room: "hall", Outcome: "ok"}
	if allocations := testing.AllocsPerRun(100, func() { r.Observe(call) }); allocations > 0 {
		t.Errorf("it made %v allocations", allocations)
	}
}

func TestAStuckCheckIsNotPiledUpAndAnInterruptedOneSaysNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries atomic.Int32
		disk := make(chan struct{})
		r := start(t, health.One("disk", func(context.Context) health.Finding {
			tries.Add(1)
			<-disk
			return health.Good("disk", "it answered")
		}))
		soon, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r.Examine(soon)
		r.wantProblems(t)

		r.Examine(t.Context())
		pass(time.Hour)
		r.wantProblems(t, "/disk")
		if tries.Load() != 2 {
			t.Errorf("two doctors left %d checks behind", tries.Load())
		}
		close(disk)
		pass(lastRetry)
		r.wantProblems(t)
	})
}

func TestARoomThroughFailureAndRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		config, camera := &device{part: "config"}, &device{part: terminal.CameraPart}
		hall := r.add("hall", config, camera)
		pass(time.Second)
		hall.speaker.broken.Store(true)
		r.Stirred(hall.link.Pairing)
		pass(readGap)
		since := r.wantProblems(t, "hall/speaker")[0].Since

		config.broken.Store(true)
		camera.broken.Store(true)
		if found := r.Examine(t.Context()); len(slices.DeleteFunc(found, func(f health.Finding) bool { return f.State != health.Failed })) != 3 {
			t.Errorf("the doctor found %v", found)
		}
		pass(time.Hour)
		r.Unlinked(hall.link)
		r.Linked(hall.link)
		pass(time.Second)
		if after := r.wantProblems(t, "hall/speaker", "hall/camera", "hall/config")[0].Since; !after.Equal(since) {
			t.Errorf("a new link moved the speaker's failure from %s to %s", since, after)
		}
		if camera.tries.Load() != 1 {
			t.Errorf("one doctor took %d pictures", camera.tries.Load())
		}

		hall.speaker.broken.Store(false) // and it tells nobody, as a released bridge does not
		config.broken.Store(false)
		pass(lastRetry)
		r.wantProblems(t, "hall/camera")
		hall.hung.Store(true)
		pass(readEvery + readLimit)
		r.wantProblems(t, "hall/link", "hall/camera")
		hall.hung.Store(false)
		pass(readEvery + readLimit)
		r.wantProblems(t, "hall/camera")

		r.Forgotten(hall.link.Pairing)
		reads := hall.reads.Load()
		pass(time.Hour)
		if hall.reads.Load() != reads || len(r.Board.rooms) > 0 {
			t.Error("an unpaired room is still kept")
		}
	})
}

func TestReadersAskNothingAndAQuietHouseLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		hall := r.add("hall")
		pass(time.Second)
		changed := r.Changed()
		for range 600 {
			r.wantProblems(t)
			pass(time.Second)
		}
		if reads := hall.reads.Load(); reads != 12 || wakeup.Closed(changed) { // one is for its upkeep
			t.Errorf("ten quiet minutes took %d readings, or made a change", reads)
		}
	})
}

// Whatever came before, a sheet says what the doctor last found, until the place tells of a failure or a recovery.
func TestARunningTimerHurriesNoCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, clock := start(t), &device{part: "clock"}
		clock.broken.Store(true)
		r.add("bedroom", clock).timer.Store(true)
		pass(time.Hour)
		r.wantProblems(t, "bedroom/clock")
		if tries := clock.tries.Load(); tries > 20 {
			t.Errorf("it was tried %d times in an hour", tries)
		}
	})
}

func TestTheLaterWordCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var s sheet
	known, want := health.OK, health.OK
	for step := range 5000 {
		state := []health.State{health.OK, health.Off, health.Warning, health.Failed}[random.IntN(4)]
		if random.IntN(2) == 0 && step > 0 {
			s.setTried("part", Report{{Part: "part", State: state}})
			want = state
		} else {
			s.setKnown(Report{{Part: "part", State: state}})
			if state != known {
				want = state
			}
			known = state
		}
		s.merge(time.Now())
		if len(s.parts) != 1 || s.parts[0].State != want || s.parts[0].Since.IsZero() == want.Bad() {
			t.Fatalf("step %d left %+v, want %s", step, s.parts, want)
		}
	}
}

func BenchmarkProblemsOfAThousandRooms(b *testing.B) {
	r := start(b)
	for i := range 1000 {
		r.add(fmt.Sprint("room", i))
	}
	r.Examine(b.Context())
	for b.Loop() {
		r.Problems()
	}
}

func BenchmarkObserve(b *testing.B) {
	r := start(b)
	for b.Loop() {
		r.Observe(router.Record{Provider: terminal.ID, Room: "hall", Outcome: "ok"})
	}
}
