package rig

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"comstar/internal/dev/wait"
	"comstar/internal/platform/signature"
)

// Command prepares a child that dies with the test process. It inherits only
// $PATH, so it finds none of the machine's data, tokens or sound servers.
func Command(t testing.TB, env []string, path string, args ...string) *exec.Cmd {
	t.Helper()
	return command(context.Background(), t, env, path, args...)
}

func command(ctx context.Context, t testing.TB, env []string, path string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(ctx, path, args...)
	if cmd.Err != nil {
		t.Fatalf("%v; `make test` installs it", cmd.Err)
	}
	home := t.TempDir()
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GORACE=atexit_sleep_ms=0",
		"COMSTAR_DATA=" + home + "/hub", "COMSTAR_BRIDGE_DATA=" + home + "/bridge", signature.KeyVariable + "=" + TrustedKey(),
	}, env...)
	if dir := os.Getenv("GOCOVERDIR"); dir != "" {
		cmd.Env = append(cmd.Env, "GOCOVERDIR="+dir)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.WaitDelay = wait.Patience
	return cmd
}

// An Output is what a finished command left.
type Output struct {
	Stdout, Stderr string
	Code           int

	t testing.TB
}

// Run runs one of the two programs to its end.
func Run(t testing.TB, env []string, program string, args ...string) Output {
	t.Helper()
	return run(t, nil, env, program, args...)
}

func run(t testing.TB, stdin io.Reader, env []string, program string, args ...string) Output {
	t.Helper()
	path := Binary(t, program)
	ctx, cancel := context.WithTimeout(context.Background(), 4*wait.Patience) // an update waits for a transfer and for restarts
	defer cancel()
	var stdout, stderr strings.Builder
	brief := []string{"GOGC=400", "GOMAXPROCS=1"} // collecting garbage and waking threads are a fifth of a short command's cost
	cmd := command(ctx, t, append(brief, env...), path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("%s %q did not finish: %v\n%s", program, args, err, &stderr)
	}
	checkLog(t, program, stderr.String())
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), t}
}

// OK requires success, and returns stdout without its last newline.
func (o Output) OK() string {
	o.t.Helper()
	if o.Code != 0 {
		o.t.Fatalf("exit status %d\n%s%s", o.Code, o.Stdout, o.Stderr)
	}
	return strings.TrimSuffix(o.Stdout, "\n")
}

// JSON requires success, and decodes stdout.
func (o Output) JSON(into any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.OK()), into); err != nil {
		o.t.Fatalf("%v in %s", err, o.Stdout)
	}
}

// Fails requires this exit status, and these words on stderr.
func (o Output) Fails(code int, words string) {
	o.t.Helper()
	if o.Code != code || !strings.Contains(o.Stderr, words) {
		o.t.Errorf("want exit status %d and %q, got %d and %q", code, words, o.Code, o.Stderr)
	}
}

func checkLog(t testing.TB, name, log string) {
	t.Helper()
	if regexp.MustCompile(`WARNING: DATA RACE|(?m)^(panic|fatal error): `).MatchString(log) {
		t.Errorf("%s raced or crashed:\n%s", name, log)
	}
}

// A Process is a program that keeps running. Its log spans its restarts.
type Process struct {
	t      testing.TB
	name   string
	log    logBuffer
	began  int // where in the log the latest run starts
	cmd    *exec.Cmd
	exited chan struct{}
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func newProcess(t testing.TB, name string) *Process {
	p := &Process{t: t, name: name}
	t.Cleanup(func() {
		checkLog(t, name, p.Log())
		if log := p.Log(); t.Failed() {
			t.Logf("the log of %s ends:\n%s", name, log[max(0, len(log)-4000):])
		}
	})
	return p
}

func (p *Process) start(env []string, program string, args ...string) {
	p.t.Helper()
	if p.Running() {
		p.t.Fatalf("%s is already running", p.name)
	}
	cmd, exited := Command(p.t, env, Binary(p.t, program), args...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = &p.log, &p.log
	p.began = len(p.Log())
	check(p.t, cmd.Start())
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	p.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
	})
}

// Log is all that the program has written.
func (p *Process) Log() string {
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	return p.log.text.String()
}

// WaitLog waits for the latest run to log a match of the pattern, and returns it with its groups.
func (p *Process) WaitLog(pattern string) (match []string) {
	p.t.Helper()
	re := regexp.MustCompile(pattern)
	wait.For(p.t, p.name+" to log "+pattern, func() bool {
		running := p.Running()
		match = re.FindStringSubmatch(p.Log()[p.began:])
		return match != nil || !running
	})
	if match == nil {
		p.t.Fatalf("%s exited without logging %s", p.name, pattern)
	}
	return match
}

// PID is the latest run's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the program has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// Signal sends a signal, and does not wait.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Wait returns the exit status, or -1 after a signal that was not handled.
func (p *Process) Wait() int {
	p.t.Helper()
	wait.For(p.t, p.name+" to exit", func() bool { return !p.Running() })
	return p.cmd.ProcessState.ExitCode()
}

// Kill is kill -9.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// Stop sends SIGTERM, and requires a clean exit.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	if code := p.Wait(); code != 0 {
		p.t.Errorf("%s left with status %d after SIGTERM", p.name, code)
	}
}
