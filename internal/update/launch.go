package update

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"

	"comstar/internal/terminal"
)

// What a launcher tells the bridge that it starts. Launchers stay installed for years, so these never change.
const (
	launcherVariable = "COMSTAR_BRIDGE_LAUNCHER" // the installed program's path
	trialVariable    = "COMSTAR_BRIDGE_TRIAL"    // set when descriptor 3 takes a byte on reconnecting
)

const lockFile = "launcher.lock"

// Run replaces this process with the version that should run, or calls bridge
// if that is this one. Once an update has arrived, it ends bridge and starts over.
func Run(ctx context.Context, data string, log *slog.Logger, bridge func(context.Context, *Receiver) error) error {
	l := launcher{folder: folder(filepath.Join(data, "updates")), installed: os.Getenv(launcherVariable), log: log}
	running, restart := context.WithCancel(ctx)
	defer restart()
	receiver := &Receiver{folder: l.folder, restart: restart, trial: trialPipe()}
	if err := errors.Join(os.Unsetenv(launcherVariable), os.Unsetenv(trialVariable)); err != nil {
		return err
	}
	if l.installed == "" {
		if err := l.launch(ctx); err != nil || ctx.Err() != nil {
			return err
		}
	}
	if err := bridge(running, receiver); err != nil || ctx.Err() != nil {
		return err
	}
	log.Info("restarting to try an update")
	return fmt.Errorf("restart %s: %w", l.installed, syscall.Exec(l.installed, os.Args, os.Environ()))
}

type launcher struct {
	folder
	installed string
	log       *slog.Logger
}

// launch returns only if the installed version is to run. No fault in the folder stops that.
func (l *launcher) launch(ctx context.Context) (err error) {
	if l.installed, err = os.Executable(); err != nil {
		return fmt.Errorf("find this program's file: %w", err)
	}
	if _, missing := os.Stat(l.path(stateFile)); missing != nil {
		return nil //nolint:nilerr // it has never been updated
	}
	lock := flock.New(l.path(lockFile))
	defer lock.Close()
	if locked, err := lock.TryLock(); err == nil && !locked {
		return errors.New("another bridge is already starting on this data folder; stop it, or give this one its own --data")
	}
	good, err := l.choose(ctx)
	if good != "" && ctx.Err() == nil {
		if err = verify(l.program(good), good); err == nil {
			l.log.Info("running an update", "sha256", good)
			err = syscall.Exec(l.program(good), os.Args, l.environment())
		}
	}
	if err != nil {
		l.log.Error("cannot run the update, so running the installed version", "why", err)
	}
	return nil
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
		l.log.Info("a package was installed after the last update, and takes its place")
		s.Good = ""
	}
	s.Installed = installed
	if s.Last.Outcome == terminal.OnTrial {
		if err := l.judge(ctx, s); err != nil {
			l.log.Warn("rolled an update back", "why", err)
			s.Last.Outcome, s.Last.Why = terminal.RolledBack, err.Error()
		} else {
			s.Last.Outcome, s.Good = terminal.Updated, s.Last.SHA256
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

// judge gives an update one trial, noted beforehand in case it takes the machine down.
func (l *launcher) judge(ctx context.Context, s state) error {
	if s.Last.Began {
		return errInterrupted
	}
	s.Last.Began = true
	if err := l.save(s); err != nil {
		return err
	}
	return l.try(ctx, s.Last.UpdateTrial)
}
