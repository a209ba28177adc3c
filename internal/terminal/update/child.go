package update

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	// silenceLimit is how long a child may go without a passed health check. It is the unit's WatchdogSec.
	silenceLimit = 2 * time.Minute
	// stopLimit is how long a child has to stop when it is asked.
	stopLimit = 30 * time.Second
)

// runChild runs a version until it ends or hangs, or ctx ends. It returns how long the
// version worked, and why it no longer does. With probe, it stops a healthy child at once, and returns no error.
func (l *launcher) runChild(ctx context.Context, sum string, probe bool) (time.Duration, error) {
	pulse, err := listenForHeartbeats()
	if err != nil {
		return 0, err
	}
	defer pulse.close()
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, l.file(sum), os.Args[1:]...)
	cmd.Env = append(append(l.environment(), watchVariable+"="+supervised), pulse.environment()...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = diesWithParent()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopLimit
	runtime.LockOSThread() // to the kernel, the parent is this thread
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("it did not start: %w", err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait()
	}()
	defer func() {
		stop()
		<-exited
	}()

	began := time.Now()
	for {
		select {
		case <-pulse.beats:
			if probe {
				return time.Since(began), nil
			}
		case <-time.After(silenceLimit):
			return time.Since(began) - silenceLimit, fmt.Errorf("it passed no health check for %s", silenceLimit)
		case <-exited:
			return time.Since(began), errors.New("it ended (" + cmd.ProcessState.String() + ")")
		}
	}
}

// heartbeats stands in for systemd's watchdog, which every release of the bridge feeds while it is healthy.
type heartbeats struct {
	socket  net.PacketConn
	beats   chan struct{} // holds one; more are dropped
	reading sync.WaitGroup
}

func listenForHeartbeats() (*heartbeats, error) {
	socket, err := net.ListenPacket("unixgram", "@comstar-bridge-"+rand.Text())
	if err != nil {
		return nil, fmt.Errorf("listen for its health checks: %w", err)
	}
	h := &heartbeats{socket: socket, beats: make(chan struct{}, 1)}
	h.reading.Go(h.read)
	return h, nil
}

func (h *heartbeats) read() {
	message := make([]byte, 256)
	for {
		size, _, err := h.socket.ReadFrom(message)
		if err != nil {
			return
		}
		if !bytes.Contains(message[:size], []byte("WATCHDOG=1")) {
			continue
		}
		select {
		case h.beats <- struct{}{}:
		default:
		}
	}
}

func (h *heartbeats) environment() []string {
	return []string{
		"NOTIFY_SOCKET=" + h.socket.LocalAddr().String(),
		"WATCHDOG_USEC=" + strconv.FormatInt(silenceLimit.Microseconds(), 10),
		"WATCHDOG_PID=",
	}
}

func (h *heartbeats) close() {
	_ = h.socket.Close()
	h.reading.Wait()
}
