package restart

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"go.uber.org/goleak"

	"comstar/internal/protocol/health"
)

func TestMain(m *testing.M) {
	if way := os.Getenv(crashVariable); way != "" {
		crash(way)
	}
	goleak.VerifyTestMain(m)
}

// A machine is a terminal's disk, memory and kernel.
type machine struct {
	t         *testing.T
	data, ram string
	root      fstest.MapFS
	boots     int
	booted    time.Time
	keeper    *Keeper
	log       *slog.Logger
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, data: t.TempDir()}
	m.boot(nil)
	t.Cleanup(m.kill)
	return m
}

// boot takes the files that the firmware and the card image offer.
func (m *machine) boot(files map[string]string) {
	m.kill()
	m.boots++
	m.ram, m.root, m.booted = m.t.TempDir(), fstest.MapFS{}, time.Now()
	m.set("proc/sys/kernel/random/boot_id", fmt.Sprintln("boot", m.boots))
	for name, text := range files {
		m.set(name, text)
	}
}

func (m *machine) set(name, text string) { m.root[name] = &fstest.MapFile{Data: []byte(text)} }

func (m *machine) newKeeper() *Keeper {
	m.set("proc/uptime", fmt.Sprintf("%.2f 1.00\n", 5+time.Since(m.booted).Seconds()))
	return &Keeper{Data: m.data, RAM: m.ram, Root: m.root}
}

func (m *machine) start(trial bool) {
	m.kill()
	m.keeper = m.newKeeper()
	m.log = m.keeper.Begin(slog.New(slog.DiscardHandler), trial)
}

func (m *machine) kill() {
	if m.keeper != nil && m.keeper.lock != nil {
		_ = m.keeper.lock.Close()
	}
}

// want takes words of the last finding's detail.
func (m *machine) want(state health.State, words string) health.Finding {
	m.t.Helper()
	found := m.keeper.Findings()
	if len(found) == 0 {
		m.t.Fatalf("want %q, and there is no finding", words)
	}
	f := found[len(found)-1]
	if f.State != state || !strings.Contains(f.Detail, words) || (f.Fix != "") != (state == health.Warning) {
		m.t.Errorf("want %s with %q, got %+v", state, words, found)
	}
	return f
}
