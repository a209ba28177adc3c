package update_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestMain(m *testing.M) { rig.MainAtOnce(m, 3) }

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func write(t *testing.T, program []byte) string {
	t.Helper()
	return rig.Signed(t, filepath.Join(rig.Files(t, map[string]string{"bridge": string(program)}), "bridge"))
}

func build(t *testing.T, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "built")
	flags := "-ldflags=-s -w -X comstar/internal/build.Version=next"
	if out, err := exec.Command("go", "build", "-buildvcs=false", flags, "-o", path, source).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

// built holds the stand-in from testdata, which is built once for all tests.
var built struct {
	sync.Mutex
	standIn []byte
}

func buildStandIn(t *testing.T) []byte {
	t.Helper()
	built.Lock()
	defer built.Unlock()
	if built.standIn == nil {
		built.standIn = must(os.ReadFile(build(t, "./testdata/release")))(t)
	}
	return built.standIn
}

// release gives a stand-in from testdata its action.
func release(t *testing.T, standIn []byte, action string) string {
	t.Helper()
	return write(t, fmt.Appendf(bytes.Clone(standIn), "\n%s", action))
}

func says(t *testing.T, out rig.Output, code int, words ...string) {
	t.Helper()
	for _, word := range words {
		if out.Code != code || !strings.Contains(out.Stdout, word) {
			t.Fatalf("want status %d and %q, got %d:\n%s%s", code, word, out.Code, out.Stdout, out.Stderr)
		}
	}
}

func runs(t *testing.T, term *rig.Terminal, version string) {
	t.Helper()
	if status := term.Get("status"); !status.Has(fmt.Sprintf(`{"version":%q}`, version)) {
		t.Fatalf("want version %s, got %s", version, status.Body)
	}
}

func TestGoodUpdateOutlastsBrokenOnes(t *testing.T) {
	t.Parallel()
	standIn := buildStandIn(t)
	hub := rig.StartHub(t)
	term := hub.AddTerminal("kitchen")
	// Under the race detector, sending a whole bridge can outlast the patience of hub.Run.
	next := build(t, "comstar/cmd/comstar-bridge")
	update := rig.Command(t, nil, rig.Binary(t, rig.HubProgram), "update", "--data", hub.Data, "--within", "15s", "Kitchen", rig.Signed(t, next))
	var stdout, stderr strings.Builder
	update.Stdout, update.Stderr = &stdout, &stderr
	_ = update.Run()
	says(t, rig.Output{Stdout: stdout.String(), Stderr: stderr.String(), Code: update.ProcessState.ExitCode()}, 0, "updated", "next")
	if exe := must(os.Readlink(fmt.Sprintf("/proc/%d/exe", term.PID())))(t); !strings.HasPrefix(exe, term.Data) {
		t.Fatalf("the launcher, %s, is still resident", exe)
	}

	foreign := bytes.Clone(standIn[:100])
	foreign[18] = 40
	for _, bad := range []struct{ file, within, outcome, why string }{
		{write(t, []byte("#!/bin/sh\n")), "30s", "refused", "not a Linux executable"},
		{next, "30s", "refused", "not signed"},
		{write(t, rig.System(t, nil)), "30s", "refused", "does not run the card image"},
		{write(t, foreign), "30s", "refused", "is for arm,"},
		{write(t, standIn[:100]), "30s", "rolled back", "did not start"},
		{release(t, standIn, "crash"), "30s", "rolled back", "before it reconnected (exit status 3)"},
		{release(t, standIn, "hang"), "1s", "rolled back", "did not reconnect within 1s"},
		{release(t, standIn, "reconnect, then crash"), "30s", "rolled back", "exit status 4"},
	} {
		says(t, hub.Run("update", "kitchen", bad.file, "--within", bad.within), 1, bad.outcome, bad.why, "next")
	}
	term.Restart()
	runs(t, term, "next")

	term.Stop()
	hub.WaitOffline("kitchen")
	says(t, hub.Run("update", "--all", write(t, standIn)), 1, "kitchen", "offline")
	hub.Run("update", "attic", write(t, standIn)).Fails(1, "no terminal is paired")
	hub.Run("update", "--all", write(t, nil)).Fails(1, "empty")
	hub.Run("update", "kitchen").Fails(2, "usage")

	kept := must(filepath.Glob(filepath.Join(term.Data, "updates", "*", "comstar-bridge")))(t)
	if len(kept) != 1 {
		t.Fatalf("want the good update alone, got %q", kept)
	}
	if err := os.Truncate(kept[0], 1<<20); err != nil {
		t.Fatal(err)
	}
	term.Start()
	term.WaitLog("running the installed version")
}

func TestKillAtAnyMomentLeavesAVersionThatRuns(t *testing.T) {
	t.Parallel()
	standIn := buildStandIn(t)
	good := release(t, standIn, rig.Binary(t, rig.BridgeProgram))
	hub := rig.StartHub(t)
	term := hub.AddTerminal("kitchen")
	jitter := rand.New(rand.NewPCG(1, 2))
	for _, moment := range []struct{ file, logged, outcome string }{
		{good, "", ""},
		{good, "restarting to try", ""},
		{release(t, standIn, "hang"), "trying an update", "lost power during the trial"},
		{good, "running an update", "updated"},
	} {
		var out bytes.Buffer
		update := rig.Command(t, nil, rig.Binary(t, rig.HubProgram), "update", "--data", hub.Data, "--within", "10s", "kitchen", moment.file)
		update.Stdout = &out
		before := len(term.Log())
		if err := update.Start(); err != nil {
			t.Fatal(err)
		}
		wait.For(t, moment.logged, func() bool { return strings.Contains(term.Log()[before:], moment.logged) })
		time.Sleep(time.Duration(jitter.IntN(200)) * time.Millisecond)
		term.Kill()
		term.Start()
		_ = update.Wait()
		if !strings.Contains(out.String(), moment.outcome) || strings.Contains(out.String(), "unknown") {
			t.Fatalf("killed after %q, want %q, got:\n%s", moment.logged, moment.outcome, &out)
		}
		wait.For(t, "the terminal to take calls", func() bool { return hub.Run("call", "volume_get").Code == 0 })
	}

	// A package is installed over the update.
	term.Stop()
	upgraded := write(t, append(must(os.ReadFile(rig.Binary(t, rig.BridgeProgram)))(t), 0))
	if err := os.Chmod(upgraded, 0o700); err != nil {
		t.Fatal(err)
	}
	hub.WaitOffline("kitchen")
	bridge := rig.Command(t, nil, upgraded, "run", "--data", term.Data, "--control", "127.0.0.1:0", "--audio", "off", "--display", "off")
	wait.For(t, "the file to be closed everywhere", func() bool {
		bridge = rig.Command(t, nil, upgraded, bridge.Args[1:]...)
		return bridge.Start() == nil
	})
	defer func() {
		_ = bridge.Process.Signal(syscall.SIGKILL)
		_ = bridge.Wait()
	}()
	hub.WaitOnline("kitchen")
	if exe := must(os.Readlink(fmt.Sprintf("/proc/%d/exe", bridge.Process.Pid)))(t); exe != must(os.Readlink(upgraded))(t) {
		t.Fatalf("%s runs in place of the new package", exe)
	}
}
