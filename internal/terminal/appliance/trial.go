//go:build unix

package appliance

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"comstar/internal/platform/datadir"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/slot"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/update"
)

const (
	// keptFile tells the initramfs that the trial is over.
	keptFile = runDir + "/kept"
	// restartMark tells the next boot that an update asked for it.
	restartMark = update.SystemDir + "/restart-for-update"
	draftFile   = update.SystemDir + "/copying"
	// startsFile is the initramfs's count of the starts that did not come this far.
	startsFile = update.SystemDir + "/starts"
	trialPoll  = time.Second
)

// An updater is root's part in an update of the system.
type updater struct {
	*appliance
	image  update.Image
	bridge *os.Root // its data folder
	boot   slot.Boot
	state  update.SystemState
	online func(context.Context) bool
}

// Update settles any trial of a system, and then serves the bridge's request for one, if there is one.
func Update(ctx context.Context, log *slog.Logger) error {
	a, err := onImage(log)
	if err != nil {
		return err
	}
	return a.update(ctx, func(ctx context.Context) bool { return a.askBridge(ctx).State == "online" })
}

func (a *appliance) update(ctx context.Context, online func(context.Context) bool) (err error) {
	u := &updater{appliance: a, image: update.Image(a.root), online: online}
	u.bridge, err = os.OpenRoot(a.path("/data/bridge"))
	if err != nil {
		return err
	}
	defer u.bridge.Close()
	_ = os.Remove(u.path(startsFile))
	if err := u.load(); err != nil {
		u.removeFromBridge(update.RequestFile) // or systemd would start this again at once
		return err
	}
	if u.state.Last.Outcome == terminal.OnTrial {
		goesOn, err := u.settle(ctx)
		if err != nil || !goesOn {
			return err
		}
	}
	if !u.boot.Trial && u.boot.System != "" && u.boot.System != u.state.Kept { // as after `comstar card --system`
		u.state.Kept = u.boot.System
		if err := u.image.Save(u.state); err != nil {
			return err
		}
	}
	u.prune()
	return u.serveRequest(ctx)
}

func (u *updater) load() error {
	var bootErr, stateErr error
	u.boot, bootErr = u.image.Boot()
	u.state, stateErr = u.image.Load()
	return errors.Join(bootErr, stateErr, os.MkdirAll(u.path(update.SystemDir), 0o755), os.MkdirAll(u.path(runDir), 0o755))
}

// settle gives the attempt that the last boot left open its outcome, and reports whether this boot goes on.
func (u *updater) settle(ctx context.Context) (goesOn bool, _ error) {
	last := u.state.Last
	switch {
	case u.boot.System == last.SHA256 && u.boot.Trial && last.Stage != update.Installing:
		return u.try(ctx)
	case u.boot.System == last.SHA256 && last.Stage == update.Connecting: // the power went just after it was chosen
		return true, u.keep()
	}
	if last.Stage == update.Installing { // before anything else is given the blocks that a half-written file claims
		u.repairBootDrive(ctx)
	}
	why := map[update.Stage]string{
		update.Installing: "the terminal lost power, or was interrupted, while it installed the system",
		update.Restarting: "the new system did not start, or the power failed before it could",
		update.Connecting: "the new system restarted or lost power during its trial",
	}
	return true, u.conclude(terminal.RolledBack, why[last.Stage])
}

// try keeps the running system once the hub has answered it, or else goes back.
func (u *updater) try(ctx context.Context) (kept bool, _ error) {
	if err := u.enter(update.Connecting); err != nil {
		return false, err
	}
	err := u.awaitHub(ctx, u.state.Last.Within)
	if ctx.Err() != nil {
		return false, nil //nolint:nilerr // the next boot says that the trial was cut short
	}
	if err == nil {
		err = u.choose(ctx)
	}
	if err != nil {
		return false, errors.Join(u.conclude(terminal.RolledBack, err.Error()), u.restart(ctx))
	}
	return true, u.keep()
}

// choose goes by what the drive then says, as an error may come after the change has been made.
func (u *updater) choose(ctx context.Context) error {
	err := u.withCard(ctx, "rw", func(drive string) error { return slot.Choose(drive, u.boot.Slot) })
	if err == nil {
		return nil
	}
	var chosen slot.Slot
	_ = u.withCard(ctx, "ro", func(drive string) (err error) {
		chosen, err = slot.Chosen(drive)
		return err
	})
	if chosen == u.boot.Slot {
		return nil
	}
	return fmt.Errorf("make the new system the one that starts: %w", err)
}

// awaitHub returns nil once the bridge has been connected for as long as a new bridge must be.
func (u *updater) awaitHub(ctx context.Context, within time.Duration) error {
	began := time.Now()
	for since := began; ; {
		switch online := u.online(ctx); {
		case online && time.Since(since) >= update.Probation(within):
			return nil
		case !online && time.Since(began) > within:
			return fmt.Errorf("the new system did not reach the hub within %s", within)
		case !online:
			since = time.Now()
		}
		if !wakeup.Sleep(ctx, trialPoll) {
			return ctx.Err()
		}
	}
}

func (u *updater) keep() error {
	if err := datadir.Replace(u.path(keptFile), nil, 0o644); err != nil {
		return err
	}
	u.state.Kept = u.boot.System
	u.removeFromBridge(update.IncomingPrefix + u.boot.System)
	return u.conclude(terminal.Updated, "")
}

func (u *updater) enter(stage update.Stage) error {
	u.log.Info("updating the system", "sha256", u.state.Last.SHA256, "stage", stage)
	u.state.Last.Stage = stage
	return u.image.Save(u.state)
}

// conclude prunes first, as a system may be what fills the card.
func (u *updater) conclude(outcome terminal.UpdateOutcome, why string) error {
	u.log.Info("the update of the system has ended", "sha256", u.state.Last.SHA256, "outcome", outcome, "why", why)
	u.prune()
	u.state.Last.Outcome, u.state.Last.Why, u.state.Last.Stage = outcome, why, ""
	return u.image.Save(u.state)
}

// prune deletes each system that is neither running nor kept.
func (u *updater) prune() {
	if u.boot.Trial && u.state.Kept == "" { // if the state was lost, the old system is among them
		return
	}
	systems, _ := filepath.Glob(u.systemFile("*"))
	for _, path := range append(systems, u.path(draftFile)) {
		if path != u.systemFile(u.boot.System) && path != u.systemFile(u.state.Kept) {
			_ = os.Remove(path)
		}
	}
}

func (u *updater) systemFile(sum string) string {
	return u.path(update.SystemDir + "/" + sum + ".system")
}

func (u *updater) restart(ctx context.Context, options ...string) error {
	_ = datadir.Replace(u.path(restartMark), nil, 0o644)
	_, err := u.command(ctx, "systemctl", append([]string{"reboot"}, options...)...)
	return err
}
