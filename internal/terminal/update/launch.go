package update

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"comstar/internal/platform/hint"
	"comstar/internal/protocol/terminal"
)

// What a launcher tells the bridge that it starts. Launchers stay installed for years, so these never change.
const (
	launcherVariable = "COMSTAR_BRIDGE_LAUNCHER" // the installed program's path
	trialVariable    = "COMSTAR_BRIDGE_TRIAL"    // set when descriptor 3 takes a byte on reconnecting
	// watchVariable is missing under a launcher of the first release, which leaves an update to watch itself.
	watchVariable = "COMSTAR_BRIDGE_WATCH"
)

// The values of watchVariable.
const (
	startNoted = "noted" // the launcher has written startingFile, and become the bridge
	supervised = "child" // the launcher is the bridge's parent
)

const lockFile = "launcher.lock"

// Run replaces this process with the version that should run, or calls bridge
// if that is this one. Once an update has arrived, it ends bridge and starts over.
func Run(ctx context.Context, data string, log *slog.Logger, bridge func(context.Context, *Receiver) error) error {
	l := launcher{folder: folder(filepath.Join(data, "updates")), installed: os.Getenv(launcherVariable), log: log}
	running, restart := context.WithCancel(ctx)
	defer restart()
	receiver := &Receiver{folder: l.folder, image: "/", restart: restart, trial: trialPipe()}
	watch := os.Getenv(watchVariable)
	err := errors.Join(os.Unsetenv(launcherVariable), os.Unsetenv(trialVariable), os.Unsetenv(watchVariable))
	switch {
	case err != nil:
	case l.installed == "":
		watch = ""
		err = l.launch(ctx)
	case watch == "" && receiver.trial == nil:
		err = l.watchSelf(ctx)
	}
	if err != nil || ctx.Err() != nil {
		return err
	}

	defer time.AfterFunc(settleTime, l.clearStart).Stop()
	if err := bridge(running, receiver); err != nil {
		return err
	}
	l.clearStart()
	if ctx.Err() != nil || watch == supervised { // the parent tries any update
		return nil
	}
	return l.startOver()
}

// startOver replaces this process with the launcher, and returns only if it cannot.
func (l *launcher) startOver() error {
	l.log.Info("restarting to try an update")
	return fmt.Errorf("restart %s: %w", l.installed, syscall.Exec(l.installed, os.Args, os.Environ()))
}

type launcher struct {
	folder
	installed string
	log       *slog.Logger
}

// launch returns nil only if the installed version is to run, or ctx has ended. No fault in the folder stops that.
func (l *launcher) launch(ctx context.Context) (err error) {
	l.installed, err = os.Executable()
	if err != nil {
		return fmt.Errorf("find this program's file: %w", err)
	}
	if _, missing := os.Stat(l.path(stateFile)); missing != nil {
		return nil //nolint:nilerr // it has never been updated
	}
	lock, err := l.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	good, err := l.choose(ctx)
	if good != "" && ctx.Err() == nil {
		err = verify(l.program(good), good)
		if err == nil && !l.noteStart() {
			return l.supervise(ctx, good)
		}
		if err == nil {
			err = l.become(good)
		}
	}
	if err != nil {
		l.log.Error("cannot run the update, so running the installed version", "why", err)
	}
	return nil
}

// watchSelf is the end of launch, for an update whose launcher lacks it. It returns nil if this process is to go on.
func (l *launcher) watchSelf(ctx context.Context) error {
	s, _ := l.load()
	if s.Good == "" {
		return nil
	}
	lock, err := l.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if l.noteStart() {
		return nil
	}
	return l.supervise(ctx, s.Good)
}

// lock lasts until it is closed, or this process is replaced.
func (l *launcher) lock() (*flock.Flock, error) {
	lock := flock.New(l.path(lockFile))
	if locked, err := lock.TryLock(); err == nil && !locked {
		return nil, hint.New("another bridge is already starting or running on this data folder",
			"stop it, or give this one its own --data")
	}
	return lock, nil
}

// file is the program of the update with this checksum, or with none, the installed one.
func (l *launcher) file(sum string) string {
	if sum == "" {
		return l.installed
	}
	return l.program(sum)
}

// become replaces this process with a version, as its bridge, and returns only if it cannot.
func (l *launcher) become(sum string) error {
	if sum != "" {
		l.log.Info("running an update", "sha256", sum)
	}
	return syscall.Exec(l.file(sum), os.Args, append(l.environment(), watchVariable+"="+startNoted))
}

func (l *launcher) environment() []string {
	return append(os.Environ(), launcherVariable+"="+l.installed)
}

// choose settles any trial, and returns the good update's checksum, if there is one.
func (l *launcher) choose(ctx context.Context) (string, error) {
	s, err := l.load()
	if err != nil || (s.Good == "" && s.Last.Outcome != terminal.OnTrial) {
		return "", err
	}
	installed, err := checksum(l.installed)
	if err != nil {
		return "", err
	}
	before := s
	if s.Good != "" && s.Installed != installed {
		l.log.Info("a package or system was installed after the last update, and takes its place")
		if boot, _ := Image("/").Boot(); boot.Trial && s.Last.Outcome != terminal.OnTrial {
			return "", nil // the old system may yet need its update back
		}
		s.Good, s.Previous, s.Dropped = "", "", ""
	}
	s.Installed = installed
	if s.Last.Outcome == terminal.OnTrial {
		if err := l.runTrial(ctx, s); err != nil {
			l.log.Warn("rolled an update back", "why", err)
			s.Last.Outcome, s.Last.Why = terminal.RolledBack, err.Error()
		} else {
			s.accept()
		}
	}
	if s == before {
		return s.Good, nil
	}
	if err := l.save(s); err != nil {
		l.log.Error("could not record which version runs; check the disk", "why", err)
		if before.Installed != installed {
			return "", nil
		}
		return before.Good, nil
	}
	l.prune(s)
	return s.Good, nil
}

// runTrial gives an update one trial, noted beforehand in case it takes the machine down.
func (l *launcher) runTrial(ctx context.Context, s state) error {
	if s.Last.Began {
		return errInterrupted
	}
	s.Last.Began = true
	if err := l.save(s); err != nil {
		return err
	}
	return l.try(ctx, s.Last.UpdateTrial)
}
