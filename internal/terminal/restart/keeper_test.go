package restart

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/protocol/health"
)

// live runs the keeper for a while. With no clock, it never learns the time.
func (m *system) live(d time.Duration, clock Clock, meanwhile func()) {
	ctx, cancel := context.WithTimeout(m.t.Context(), d)
	defer cancel()
	var running sync.WaitGroup
	running.Go(func() { m.keeper.Run(ctx, clock) })
	if meanwhile != nil {
		meanwhile()
	}
	running.Wait()
}

func (m *system) cutPower() {
	m.boot(map[string]string{imageFolder + "mark": "running", imageFolder + "ram": "lost"})
	m.start(false)
}

func (m *system) stored() string { return read(os.DirFS(m.data), recordFile) }

// saves counts the steps that changed the card's copy.
func (m *system) saves(steps int, step func(i int)) (count int) {
	for i := range steps {
		before := m.stored()
		step(i)
		if m.stored() != before {
			count++
		}
	}
	return count
}

func TestARestartWarnsOnlyWhileItIsRecentOrRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newSystem(t)
		m.start(false)
		m.live(time.Minute, time.Now, func() { m.log.Info("connected") })
		m.cutPower()
		if log := m.want(health.Warning, "it lost power").Log; !strings.Contains(log, "connected") {
			t.Errorf("the lines are %q", log)
		}
		m.live(time.Hour, time.Now, nil)
		m.want(health.OK, "the system, 60 min ago: it lost power")

		m.start(false) // killed
		m.live(day-time.Minute, time.Now, nil)
		m.want(health.Warning, "the bridge, 23 h ago")
		m.keeper.End(nil, false)
		m.start(false)
		if f := m.want(health.Warning, "killed"); f.Part != "earlier restart" {
			t.Errorf("an orderly restart hides the one before: %+v", f)
		}
		m.live(time.Hour, time.Now, nil)
		m.want(health.OK, "killed")

		m.cutPower()
		m.live(day, time.Now, nil)
		m.want(health.Warning, "3 of the last 4 restarts were unplanned")
		time.Sleep(week)
		if f := m.want(health.OK, "8 days ago"); f.Log != "" {
			t.Errorf("it still shows %q", f.Log)
		}
	})
}

func TestARestartThatWasNeverDatedSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newSystem(t)
		m.start(false)
		m.cutPower()
		m.live(time.Hour, nil, nil)
		m.boot(map[string]string{imageFolder + "mark": "stopped"})
		m.start(false)
		m.live(3*time.Hour, time.Now, nil)
		m.want(health.OK, "at least 3 h ago: it lost power")
	})
}

func TestTheCardIsSpared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newSystem(t)
		m.start(false)
		m.live(3*day+time.Hour, time.Now, func() {
			time.Sleep(time.Hour)
			if idle := m.saves(24, func(int) { time.Sleep(time.Hour) }); idle != 0 {
				t.Errorf("an idle day took %d saves", idle)
			}
			chatter := func(i int) {
				m.log.Warn("again", "i", i)
				time.Sleep(20 * time.Minute)
			}
			first, second := m.saves(72, chatter), m.saves(72, chatter)
			if first < saveBurst || first > saveBurst+8 || second != 8 {
				t.Errorf("two days of warnings took %d and %d saves", first, second)
			}
		})
		m.cutPower()
		looping := m.saves(2*saveBurst, func(int) {
			m.keeper.End(errors.New("the port is taken"), false)
			time.Sleep(2 * time.Second)
			m.start(false)
		})
		if looping > saveBurst/2 {
			t.Errorf("a bridge that cannot start saved in %d of its tries", looping)
		}
		m.want(health.Warning, "10 of the last 10 restarts")
	})
}

func TestTheRecordStaysSmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	m := newSystem(t)
	for range 3 * maxRestarts {
		m.start(false)
		m.keeper.RAM = "" // which spares this test a write for each line
		for range random.IntN(3 * maxLines) {
			m.log.Info(strings.Repeat("x", random.IntN(5*maxLine)))
		}
		m.keeper.RAM = m.ram
		m.keeper.End([]error{nil, errors.New(strings.Repeat("e", 5000))}[random.IntN(2)], false)
		if size := len(read(os.DirFS(m.ram), recordFile)); size > 16<<10 || len(m.keeper.record.Restarts) > maxRestarts {
			t.Fatalf("it is %d bytes, with %d restarts", size, len(m.keeper.record.Restarts))
		}
	}
}

func TestADamagedRecordStartsAfreshAndANewerOneIsLeftAlone(t *testing.T) {
	m := newSystem(t)
	m.ram = ""
	must.Succeed(t, os.WriteFile(filepath.Join(m.data, recordFile), []byte(`{"version": 1, "run`), 0o600))
	m.start(false)
	m.start(false)
	m.want(health.Warning, "killed")

	const newer = `{"version": 2}`
	must.Succeed(t, os.WriteFile(filepath.Join(m.data, recordFile), []byte(newer), 0o600))
	m.start(false)
	m.log.Info("a line")
	m.keeper.End(nil, false)
	if m.want(health.Off, "format 2"); m.stored() != newer {
		t.Errorf("it became %s", m.stored())
	}
}

func TestAStoredRecordOpens(t *testing.T) {
	m := newSystem(t)
	must.Succeed(t, os.CopyFS(m.data, os.DirFS("../../dev/e2e/formats/testdata/9-small-stores/bridge")))
	r, _, err := m.newKeeper().load()
	must.Succeed(t, err)
	if len(r.Restarts) != 2 || r.Restarts[0].Cause != killed || len(r.Restarts[0].Lines) != 5 || r.Restarts[1].Cause != orderly {
		t.Errorf("got %+v", r.Restarts)
	}
}

func TestAnotherProcessOnlyReadsTheRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newSystem(t)
		m.start(false)
		m.log.Info("only in RAM")
		first, before := m.keeper, m.stored()
		defer first.End(nil, false)
		m.keeper = m.newKeeper()
		m.keeper.RAM = "" // as in a shell
		m.keeper.Begin(m.log, false)
		m.keeper.End(errors.New("another bridge is running"), false)
		if log := m.want(health.Warning, "the bridge's last run: it was killed").Log; !strings.Contains(log, "only in RAM") {
			t.Errorf("the lines are %q", log)
		}
		if m.stored() != before {
			t.Errorf("it became %s", m.stored())
		}
	})
}

func TestOffLinuxNothingIsKeptOrSaid(t *testing.T) {
	m := newSystem(t)
	clear(m.root)
	m.start(false)
	m.keeper.End(nil, false)
	if found := m.keeper.Findings(); found != nil || m.stored() != "" {
		t.Errorf("it says %+v, and keeps %s", found, m.stored())
	}
}
