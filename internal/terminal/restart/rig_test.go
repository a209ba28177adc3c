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

// A system is a terminal's disk, memory and kernel.
type system struct {
	t         *testing.T
	data, ram string
	root      fstest.MapFS
	boots     int
	booted    time.Time
	keeper    *Keeper
	log       *slog.Logger
}

func newSystem(t *testing.T) *system {
	m := &system{t: t, data: t.TempDir()}
	m.boot(nil)
	t.Cleanup(m.kill)
	return m
}

// boot takes the files that the firmware and the card image offer.
func (m *system) boot(files map[string]string) {
	m.kill()
	m.boots++
	m.ram, m.root, m.booted = m.t.TempDir(), fstest.MapFS{}, time.Now()
	m.set("proc/sys/kernel/random/boot_id", fmt.Sprintln("boot", m.boots))
	for name, text := range files {
		m.set(name, text)
	}
}

func (m *system) set(name, text string) { m.root[name] = &fstest.MapFile{Data: []byte(text)} }

func (m *system) newKeeper() *Keeper {
	m.set("proc/uptime", fmt.Sprintf("%.2f 1.00\n", 5+time.Since(m.booted).Seconds()))
	return &Keeper{Data: m.data, RAM: m.ram, Root: m.root}
}

func (m *system) start(trial bool) {
	m.kill()
	m.keeper = m.newKeeper()
	m.log = m.keeper.Begin(slog.New(slog.DiscardHandler), trial)
}

func (m *system) kill() {
	if m.keeper != nil && m.keeper.lock != nil {
		_ = m.keeper.lock.Close()
	}
}

// want takes words of the last finding's detail.
func (m *system) want(state health.State, words string) health.Finding {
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
