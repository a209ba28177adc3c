package update

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"comstar/internal/build"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

const (
	incomingFile = "incoming"
	// restartDelay lets the last step's answer leave before the restart.
	restartDelay = 200 * time.Millisecond
)

// A Receiver is the running bridge's part in an update.
type Receiver struct {
	folder  folder
	restart func()
	trial   *os.File

	mu       sync.Mutex
	id       string // of the update that is arriving
	received int64
}

// Reconnected tells the launcher, during a trial, that the hub has greeted this bridge.
func (r *Receiver) Reconnected() {
	if r != nil && r.trial != nil {
		_, _ = r.trial.Write([]byte{1})
	}
}

// Findings tells the doctor of an update that was rolled back after its trial.
func (r *Receiver) Findings(context.Context) []health.Finding {
	if r == nil {
		return nil
	}
	s, _ := r.folder.load()
	if s.Dropped == "" {
		return nil
	}
	return []health.Finding{health.Warn("update", "the last one was rolled back: "+s.Dropped,
		"send a working bridge with `comstar update`")}
}

// Step serves terminal.UpdateRoute. A nil Receiver refuses everything.
func (r *Receiver) Step(_ context.Context, step terminal.UpdateStep) (terminal.UpdateStatus, error) {
	status := terminal.UpdateStatus{Version: build.Version}
	last, err := r.take(step)
	if err != nil {
		status.Outcome, status.Why = terminal.Refused, err.Error()
	} else if last.ID == step.ID {
		status.Outcome, status.Why = last.Outcome, last.Why
	}
	return status, nil
}

func (r *Receiver) take(step terminal.UpdateStep) (attempt, error) {
	if r == nil || runtime.GOOS != "linux" {
		return attempt{}, errors.New("only comstar-bridge on Linux takes updates")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s, err := r.folder.load()
	if errors.Is(err, jsonfile.ErrDamaged) {
		err = nil // the installed version is running, and this update writes the state afresh
	}
	switch {
	case err != nil || (step.Piece == nil && step.Try == nil):
		return s.Last, err
	case s.Last.Outcome == terminal.OnTrial:
		return s.Last, errors.New("another update is on trial; wait for its outcome")
	case step.Try == nil && step.Offset == 0:
		if err := r.begin(s, step); err != nil {
			return s.Last, err
		}
	case step.ID != r.id || step.Offset != r.received:
		return s.Last, errors.New("a restart or another update interrupted this one; send it again")
	}
	if step.Try == nil {
		err = r.append(step.Piece)
	} else {
		s.Last = attempt{UpdateTrial: *step.Try, ID: step.ID, Outcome: terminal.OnTrial}
		err = r.stage(s)
	}
	if err != nil {
		r.id = ""
		_ = os.Remove(r.folder.path(incomingFile))
	}
	return s.Last, err
}

func (r *Receiver) begin(s state, step terminal.UpdateStep) error {
	if arch := architecture(step.Piece); arch == "" {
		return errors.New("the file is not a Linux executable; send comstar-bridge itself, not its package or archive")
	} else if arch != runtime.GOARCH {
		return fmt.Errorf("the file is for %s, and this terminal needs %s", arch, runtime.GOARCH)
	}
	r.folder.prune(s)
	r.id, r.received = step.ID, 0
	return os.MkdirAll(string(r.folder), 0o700)
}

func (r *Receiver) append(piece []byte) error {
	r.received += int64(len(piece))
	if r.received > terminal.MaxUpdateSize {
		return fmt.Errorf("the file is over the limit of %d MiB", terminal.MaxUpdateSize>>20)
	}
	file, err := os.OpenFile(r.folder.path(incomingFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o700)
	if err != nil {
		return err
	}
	_, err = file.Write(piece)
	return errors.Join(err, file.Close())
}

// stage has the program on disk before the state names it.
func (r *Receiver) stage(s state) error {
	if s.Last.Within < terminal.MinTrial || s.Last.Within > terminal.MaxTrial {
		return fmt.Errorf("a trial lasts from %s to %s", terminal.MinTrial, terminal.MaxTrial)
	}
	incoming, program := r.folder.path(incomingFile), r.folder.program(s.Last.SHA256)
	if err := verify(incoming, s.Last.SHA256); err != nil {
		return fmt.Errorf("the file arrived damaged: %w; send it again", err)
	}
	if err := errors.Join(flush(incoming), os.MkdirAll(filepath.Dir(program), 0o700)); err != nil {
		return err
	}
	if err := os.Rename(incoming, program); err != nil {
		return err
	}
	if err := errors.Join(flush(filepath.Dir(program)), flush(string(r.folder)), flush(filepath.Dir(string(r.folder)))); err != nil {
		return err
	}
	if err := r.folder.save(s); err != nil {
		return err
	}
	time.AfterFunc(restartDelay, r.restart)
	return nil
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// architecture reads an ELF header. It is empty for anything but an executable.
func architecture(head []byte) string {
	const fixed, movable = 2, 3
	if len(head) < 20 || string(head[:4]) != "\x7fELF" {
		return ""
	}
	if kind := binary.LittleEndian.Uint16(head[16:]); kind != fixed && kind != movable {
		return ""
	}
	names := map[uint16]string{3: "386", 40: "arm", 62: "amd64", 183: "arm64", 243: "riscv64"}
	return cmp.Or(names[binary.LittleEndian.Uint16(head[18:])], "another processor")
}
