package update

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"comstar/internal/platform/watchdog"
	"comstar/internal/protocol/terminal"
)

// Probation is how long a new version must keep running after it has reconnected.
func Probation(within time.Duration) time.Duration { return min(within/10, 10*time.Second) }

var errInterrupted = errors.New("the terminal was stopped or lost power during the trial")

// try passes if the update reconnects in time, keeps running, and stops cleanly when asked.
func (l *launcher) try(ctx context.Context, trial terminal.UpdateTrial) error {
	l.log.Info("trying an update", "sha256", trial.SHA256, "within", trial.Within)
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	cmd := exec.Command(l.program(trial.SHA256), os.Args[1:]...)
	cmd.Env = append(l.environment(), trialVariable+"=1", "NOTIFY_SOCKET=")
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stdout, os.Stderr, []*os.File{writer}
	cmd.SysProcAttr = diesWithParent()
	runtime.LockOSThread() // to the kernel, the parent is this thread
	defer runtime.UnlockOSThread()
	err = cmd.Start()
	_ = writer.Close()
	if err != nil {
		return fmt.Errorf("it did not start: %w", errors.Unwrap(err))
	}

	var watchers sync.WaitGroup
	running, exited := context.WithCancel(context.Background())
	reconnected := make(chan struct{})
	watchers.Go(func() {
		defer exited()
		_ = cmd.Wait()
	})
	watchers.Go(func() {
		if n, _ := reader.Read(make([]byte, 1)); n == 1 {
			close(reconnected)
		}
	})
	// Each wait below has a limit of its own, which stands in for the watchdog's.
	watchers.Go(func() { watchdog.Feed(running, l.log, func(context.Context) error { return nil }) })
	defer func() {
		_ = cmd.Process.Kill()
		_ = reader.Close()
		watchers.Wait()
	}()

	select {
	case <-reconnected:
	case <-running.Done():
		return fmt.Errorf("it ended before it reconnected (%s)", cmd.ProcessState)
	case <-time.After(trial.Within):
		return fmt.Errorf("it did not reconnect within %s", trial.Within)
	case <-ctx.Done():
		return errInterrupted
	}
	select {
	case <-time.After(Probation(trial.Within)):
	case <-running.Done():
		return fmt.Errorf("it ended soon after it reconnected (%s)", cmd.ProcessState)
	case <-ctx.Done():
		return errInterrupted
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-running.Done():
	case <-time.After(trial.Within):
		return errors.New("it hung after it reconnected")
	case <-ctx.Done():
		return errInterrupted
	}
	if !cmd.ProcessState.Success() {
		return fmt.Errorf("it did not stop cleanly (%s)", cmd.ProcessState)
	}
	return nil
}

// trialPipe is nil unless this process is on trial.
func trialPipe() *os.File {
	if os.Getenv(trialVariable) == "" {
		return nil
	}
	return os.NewFile(3, "trial")
}
