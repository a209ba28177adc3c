// Package child runs a process so that neither it nor its own children outlive this one.
package child

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"comstar/internal/platform/sandbox"
)

// How long Stop waits after closing stdin, and after SIGTERM.
const (
	closeGrace = 200 * time.Millisecond
	termGrace  = 2 * time.Second
)

// inherited are the only variables that a child gets unasked.
const inherited = "PATH HOME USER LANG LC_ALL TZ TMPDIR SSL_CERT_FILE SSL_CERT_DIR " +
	"SYSTEMROOT PATHEXT COMSPEC TEMP TMP USERPROFILE APPDATA LOCALAPPDATA"

// Config says what to run.
type Config struct {
	Command []string
	Env     []string // NAME=value, added to a minimal base
	Dir     string
	Input   string         // if set, all that stdin gets; it must fit a pipe
	Secrets []string       // masked in the log and in Err
	Log     *slog.Logger   // gets stderr by lines; nil keeps only the tail, for Err
	Sandbox *sandbox.Rules // nil leaves the child unconfined

	LogWhenHushed bool // Log gets stderr even after Hush
}

// A Process is a child and all that it starts.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.Reader // can be read to its end after Done, but not after Stop

	name          string
	pid           int
	group         *group
	stop          context.CancelFunc
	done, stopped chan struct{}
	stderr        *stderr
	err           error
	lastWords     string
}

// Start runs the command until ctx ends. Call Stop in the end, even if it has exited.
func Start(ctx context.Context, config Config) (*Process, error) {
	if len(config.Command) == 0 {
		return nil, errors.New("start a child: the command is empty")
	}
	name := filepath.Base(config.Command[0])
	cmd := exec.Command(config.Command[0], config.Command[1:]...)
	stderr := newStderr(config.Log, config.Secrets)
	stderr.logWhenHushed = config.LogWhenHushed
	cmd.Dir, cmd.Stderr, cmd.Env = config.Dir, stderr, append(baseEnv(), config.Env...)
	cmd.WaitDelay = closeGrace // a grandchild may hold stderr open

	// Unlike StdoutPipe, this stays readable after Wait.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}
	defer theirs.Close()
	cmd.Stdout = theirs
	p := &Process{Stdout: stdout, name: name, stderr: stderr, done: make(chan struct{}), stopped: make(chan struct{})}
	p.Stdin, err = cmd.StdinPipe()
	if err == nil {
		p.group, err = startGroup(cmd, config.Sandbox)
	}
	if err != nil {
		_ = stdout.Close()
		return nil, fmt.Errorf("start %s: %w", name, err)
	}
	p.pid = cmd.Process.Pid
	go func() {
		defer close(p.done)
		err := cmd.Wait()
		p.group.close()
		tail := stderr.finish()
		if stderr.hushed.Load() {
			p.lastWords, tail = tail, ""
		}
		if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			p.err = fmt.Errorf("%s: %w%s", name, err, tail)
		}
	}()
	ctx, p.stop = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() {
		defer close(p.stopped)
		p.shutDown()
		_ = stdout.Close()
	})
	if config.Input != "" {
		_, _ = io.WriteString(p.Stdin, config.Input) // an early exit shows in Err
		_ = p.Stdin.Close()
	}
	return p, nil
}

func baseEnv() []string {
	env := []string{} // nil would pass on everything
	for name := range strings.FieldsSeq(inherited) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Done is closed once the child has exited, and what it left behind has been killed.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err is nil while the child runs, and after exit status 0. Otherwise it wraps
// an *exec.ExitError, and quotes the end of stderr unless the child was hushed.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

// Hush keeps stderr out of the log and out of errors from now on.
// Call it before giving the child anything private, which it might print.
func (p *Process) Hush() { p.stderr.hushed.Store(true) }

// LastWords is what Hush has kept out of Err, in a form that can follow it. It is empty while the child runs.
func (p *Process) LastWords() string {
	select {
	case <-p.done:
		return p.lastWords
	default:
		return ""
	}
}

// Lost says why a pipe to the child has broken, after giving it a moment to exit. It is never nil.
func (p *Process) Lost() error {
	if !p.endsWithin(termGrace) {
		return fmt.Errorf("%s closed its input or output", p.name)
	}
	return cmp.Or(p.err, fmt.Errorf("%s exited", p.name))
}

// Stop closes stdin, then sends the group SIGTERM, then SIGKILL, and waits. It may be called again.
func (p *Process) Stop() {
	p.stop()
	<-p.stopped
}

func (p *Process) shutDown() {
	_ = p.Stdin.Close()
	if !p.endsWithin(closeGrace) {
		p.group.terminate()
	}
	if !p.endsWithin(termGrace) {
		p.group.close()
	}
	<-p.done
}

func (p *Process) endsWithin(limit time.Duration) bool {
	select {
	case <-p.done:
		return true
	case <-time.After(limit):
		return false
	}
}

// A Backoff spaces out restarts. The first costs no wait, and later ones 250 ms, doubling up to Max.
type Backoff struct {
	Max  time.Duration
	next time.Duration
}

// After returns the wait that follows a run of this length. A run longer than Max clears the record.
func (b *Backoff) After(run time.Duration) (wait time.Duration) {
	if run <= b.Max {
		wait = b.next
	}
	b.next = min(max(2*wait, 250*time.Millisecond), b.Max)
	return wait
}
