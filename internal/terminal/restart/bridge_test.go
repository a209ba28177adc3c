package restart

import (
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"comstar/internal/dev/must"
	"comstar/internal/protocol/health"
)

const crashVariable, secret = "COMSTAR_TEST_CRASH", "hunter2"

// crash is the whole life of a child of the test.
func crash(way string) {
	keeper := &Keeper{Data: os.Args[1], RAM: os.Args[2], Root: os.DirFS("/")}
	log := keeper.Begin(slog.New(slog.DiscardHandler), false)
	log.Info("about to fail")
	log.Info("stderr", "line", secret)
	switch way {
	case "index":
		_ = os.Args[len(way)]
	case "value":
		panic(errors.New("the password " + secret + "\nis wrong"))
	case "fatal":
		new(sync.Mutex).Unlock()
	}
}

func TestARealCrashIsNamedWithNoSecret(t *testing.T) {
	for way, words := range map[string]string{
		"index": "it crashed: runtime error: index out of range [5]", "value": "only in the system's log", "fatal": "it crashed: ",
	} {
		m := newSystem(t)
		child := exec.Command(os.Args[0], m.data, m.ram)
		child.Env = append(os.Environ(), crashVariable+"="+way)
		if out, err := child.CombinedOutput(); err == nil {
			t.Fatalf("it did not crash: %s", out)
		}
		m.set("proc/sys/kernel/random/boot_id", read(os.DirFS("/"), "proc/sys/kernel/random/boot_id"))
		m.start(false)
		log := m.want(health.Warning, words).Log
		if !strings.Contains(log, `INFO "about to fail"`) || !strings.Contains(log, "\nat restart.crash bridge_test.go:") {
			t.Errorf("%s: the lines are:\n%s", way, log)
		}
		for _, folder := range []string{m.data, m.ram} {
			for _, name := range []string{recordFile, crashFile} {
				if text := read(os.DirFS(folder), name); strings.Contains(text, secret) {
					t.Errorf("%s holds the secret: %s", name, text)
				}
			}
		}
	}
}

func TestEachEndOfTheBridgeIsNamed(t *testing.T) {
	systemd := func(result string) func(*system) {
		return func(m *system) {
			must.Succeed(t, os.WriteFile(filepath.Join(m.ram, endedFile), []byte(result+"\n"), 0o600))
		}
	}
	for _, c := range []struct {
		end   func(*system)
		state health.State
		words string
	}{
		{func(m *system) { m.keeper.End(nil, false) }, health.OK, "asked to stop"},
		{func(m *system) { m.keeper.End(errors.New("the port is taken"), true) }, health.Warning, "an error: the port is taken"},
		{systemd("watchdog"), health.Warning, "systemd's watchdog"},
		{systemd("timeout"), health.Warning, "took too long"},
		{systemd("oom-kill"), health.Warning, "killed for lack of memory"},
		{systemd("signal"), health.Warning, "nothing says by what"},
		{func(m *system) { m.set("proc/vmstat", "pgfault 9\noom_kill 1\n") }, health.Warning, "most likely for lack of memory"},
		{func(m *system) {
			m.set("proc/vmstat", "oom_kill 1\n") // some other process, earlier
			m.keeper.look()
		}, health.Warning, "nothing says by what"},
		{func(m *system) {
			m.keeper.record.Run.Bridge = "v0"
			m.keeper.End(nil, false)
		}, health.OK, "updated from v0 to "},
		{func(m *system) {
			m.keeper.End(nil, true)
			m.start(true) // a trial, which its launcher kills
		}, health.OK, "for an update"},
	} {
		m := newSystem(t)
		m.start(false)
		m.log.Warn("the last line")
		c.end(m)
		m.start(false)
		if log := m.want(c.state, c.words).Log; !strings.HasSuffix(log, `WARN "the last line"`) {
			t.Errorf("%s: the lines are %q", c.words, log)
		}
		m.start(false)
		m.want(health.Warning, "nothing says by what") // the evidence counts once
	}
}

func FuzzLines(f *testing.F) {
	f.Add(kernelPanic)
	f.Add("panic: runtime error: x\n\ngoroutine 1 [running]:\nmain.f(0x1)\n\t/a/b.go:3 +0x1\n")
	f.Add("time=2026-01-01T00:00:00.000Z level=INFO msg=\x1b[2J" + strings.Repeat("é", maxLine))
	f.Fuzz(func(t *testing.T, text string) {
		line, _ := logLine(text)
		reason, frames := crashLines(text)
		_, kernel := panicLines(text)
		lines := join(append(frames, line, reason), kernel)
		for _, line := range lines {
			if len(lines) > maxLines || len(line) > maxLine || !utf8.ValidString(line) || strings.ContainsAny(line, "\n\x1b") {
				t.Errorf("%q, one of %d", line, len(lines))
			}
		}
	})
}
