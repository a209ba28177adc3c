package update

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"comstar/internal/build"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

// restartDelay lets the last step's answer leave before the restart.
const restartDelay = 200 * time.Millisecond

var errNoOffer = hint.New("the file came with no signature, or the terminal has restarted", "send it again, with today's `comstar update`")

// A Receiver is the running bridge's part in an update.
type Receiver struct {
	folder  folder
	image   Image
	restart func()
	trial   *os.File

	mu       sync.Mutex
	arriving *transfer
}

// Reconnected tells the launcher, during a trial, that the hub has greeted this bridge.
func (r *Receiver) Reconnected() {
	if r != nil && r.trial != nil {
		_, _ = r.trial.Write([]byte{1})
	}
}

// OnTrial reports whether this process is an update on trial, which its launcher stops whatever the outcome.
func (r *Receiver) OnTrial() bool { return r != nil && r.trial != nil }

// Findings tells the doctor which system runs, and of an update that was rolled back after its trial.
func (r *Receiver) Findings(context.Context) []health.Finding {
	if r == nil {
		return nil
	}
	found := r.image.findings()
	if s, _ := r.folder.load(); s.Dropped != "" {
		found = append(found, health.Warn("update", "the last one was rolled back: "+s.Dropped, "send a working bridge with `comstar update`"))
	}
	return found
}

// Step serves terminal.UpdateRoute. A nil Receiver refuses everything.
func (r *Receiver) Step(_ context.Context, step terminal.UpdateStep) (terminal.UpdateStatus, error) {
	status, err := r.take(step)
	if err != nil {
		status = terminal.UpdateStatus{Outcome: terminal.Refused, Why: err.Error(), OfferAgain: errors.Is(err, errNoOffer)}
	}
	status.Version = build.Version
	return status, nil
}

func (r *Receiver) take(step terminal.UpdateStep) (status terminal.UpdateStatus, _ error) {
	if r == nil || runtime.GOOS != "linux" {
		return status, errors.New("only comstar-bridge on Linux takes updates")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s, err := r.folder.load()
	if err != nil && !errors.Is(err, jsonfile.ErrDamaged) { // if it is, the installed version runs, and this update writes it afresh
		return status, err
	}
	system, err := r.image.lastAttempt(r.folder)
	if err != nil {
		return status, err
	}
	switch {
	case step.ID == s.Last.ID:
		return terminal.UpdateStatus{Outcome: s.Last.Outcome, Why: s.Last.Why}, nil
	case step.ID == system.ID:
		return terminal.UpdateStatus{Outcome: system.Outcome, Why: system.Why}, nil
	case step.Offer == nil && step.Piece == nil && step.Try == nil:
		return status, nil
	case s.Last.Outcome == terminal.OnTrial || system.Outcome == terminal.OnTrial:
		return status, hint.New("another update is on trial", "wait for its outcome")
	case step.Offer != nil:
		return r.begin(s, step)
	case r.arriving == nil:
		return status, errNoOffer
	case step.ID != r.arriving.id || step.Offset != r.arriving.received:
		return status, hint.New("another update interrupted this one", "send it again")
	case step.Try == nil:
		err = r.arriving.append(step.Piece)
	default:
		status, err = r.try(s, *step.Try)
	}
	if err != nil {
		_ = os.Remove(r.arriving.path)
	}
	if err != nil || step.Try != nil {
		r.arriving = nil
	}
	return status, err
}

func (r *Receiver) begin(s state, step terminal.UpdateStep) (status terminal.UpdateStatus, _ error) {
	if step.Offer.System && !r.image.present() {
		return status, hint.New("this terminal does not run the card image", "send it a bridge, and update its system with apt")
	}
	arriving, err := resume(r.folder, step.ID, *step.Offer)
	if err != nil {
		return status, err
	}
	r.folder.prune(s)
	r.arriving = arriving
	return terminal.UpdateStatus{Received: new(arriving.received)}, nil
}

func (r *Receiver) try(s state, trial terminal.UpdateTrial) (status terminal.UpdateStatus, _ error) {
	if trial.Within < terminal.MinTrial || trial.Within > terminal.MaxTrial {
		return status, fmt.Errorf("a trial lasts from %s to %s", terminal.MinTrial, terminal.MaxTrial)
	}
	trial.SHA256 = r.arriving.SHA256
	if r.arriving.System {
		return r.image.handOver(r.folder, r.arriving, trial)
	}
	s.Last = attempt{UpdateTrial: trial, ID: r.arriving.id, Outcome: terminal.OnTrial}
	return terminal.UpdateStatus{Outcome: terminal.OnTrial}, r.stage(s)
}

// stage has the program on disk before the state names it.
func (r *Receiver) stage(s state) error {
	if err := r.arriving.verify(); err != nil {
		return err
	}
	program := r.folder.program(s.Last.SHA256)
	if err := os.MkdirAll(filepath.Dir(program), 0o700); err != nil {
		return err
	}
	if err := os.Rename(r.arriving.path, program); err != nil {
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
