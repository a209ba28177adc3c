//go:build unix

package appliance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"comstar/internal/platform/datadir"
	"comstar/internal/platform/signature"
	"comstar/internal/protocol/slot"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/update"
)

// bootAllowance is added to a trial's time, for the deadline that the initramfs keeps.
const bootAllowance = 2 * time.Minute

// openFromBridge opens a file that the bridge has written, and so one that root must not trust to be what it seems.
func (u *updater) openFromBridge(name string) (*os.File, error) {
	file, err := u.bridge.OpenFile(filepath.Join("updates", name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%s is not a plain file", name), file.Close())
	}
	return file, nil
}

func (u *updater) removeFromBridge(name string) {
	_ = u.bridge.RemoveAll(filepath.Join("updates", name))
}

func (u *updater) readRequest() (request update.Request, _ error) {
	file, err := u.openFromBridge(update.RequestFile)
	if err != nil {
		return request, err
	}
	defer file.Close()
	if err := json.NewDecoder(io.LimitReader(file, 8*signature.MaxSize)).Decode(&request); err != nil {
		return request, err
	}
	within := request.Trial.Within
	if !update.IsSHA256(request.Offer.SHA256) || within < terminal.MinTrial || within > terminal.MaxTrial {
		return request, errors.New("it has no SHA-256, or no time for a trial")
	}
	return request, nil
}

// serveRequest gives a request one attempt. It is deleted first, so that a fault cannot repeat at every boot.
func (u *updater) serveRequest(ctx context.Context) error {
	request, err := u.readRequest()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || request.ID == u.state.Last.ID {
		u.removeFromBridge(update.RequestFile)
		return err
	}
	request.Trial.SHA256 = request.Offer.SHA256
	u.state.Last = update.SystemAttempt{UpdateTrial: request.Trial, ID: request.ID, Outcome: terminal.OnTrial}
	err = u.enter(update.Installing)
	u.removeFromBridge(update.RequestFile)
	if err != nil {
		return err
	}
	if err := u.install(ctx, request); err != nil {
		return u.conclude(terminal.Refused, err.Error())
	}
	if err := u.enter(update.Restarting); err != nil {
		return err
	}
	return u.restart(ctx, "--reboot-argument=0 tryboot")
}

func (u *updater) install(ctx context.Context, request update.Request) error {
	if err := u.copyIn(request.Offer); err != nil {
		u.removeFromBridge(update.IncomingPrefix + request.Offer.SHA256)
		return err
	}
	file, err := os.Open(u.systemFile(request.Offer.SHA256))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	system, err := slot.Open(file, info.Size(), request.Offer.SHA256)
	if err != nil {
		return err
	}
	u.repairBootDrive(ctx)
	return u.withCard(ctx, "rw", func(drive string) error {
		chosen, err := slot.Chosen(drive)
		if err != nil {
			return err
		}
		spare := slot.Spare(u.boot.Slot, chosen)
		if spare == u.boot.Slot {
			return errors.New("config.txt names another system than the one that runs; restart the terminal, and send it again")
		}
		if err := system.Install(drive, spare); err != nil {
			return err
		}
		return slot.Try(drive, spare, request.Trial.Within+bootAllowance)
	})
}

// copyIn checks the very bytes that it copies to where the bridge cannot change them.
func (u *updater) copyIn(offer terminal.UpdateOffer) error {
	received, err := u.openFromBridge(update.IncomingPrefix + offer.SHA256)
	if err != nil {
		return err
	}
	defer received.Close()
	draft := u.path(draftFile)
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	err = update.Verify(io.TeeReader(io.LimitReader(received, terminal.MaxSystemSize), file), offer)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	defer datadir.SyncFolder(filepath.Dir(draft))
	return os.Rename(draft, u.systemFile(offer.SHA256))
}
