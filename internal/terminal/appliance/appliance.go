//go:build unix

// Package appliance applies a card's comstar.yaml at every boot of the image,
// and then says what is happening, on the screen and in comstar-status.txt.
// It also installs and tries a new system: see [Update].
package appliance

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/gofrs/flock"
)

// Places on the image.
const (
	bootDevice     = "/dev/comstar-boot" // a link that the initramfs makes
	bootDir        = "/boot/firmware"
	storedFile     = "/data/card.json"
	ticketFile     = "/data/bridge/ticket"
	iwdDir         = "/data/iwd"
	iwdConfig      = "/etc/iwd/main.conf"
	runDir         = "/run/comstar"
	bridgeConfig   = runDir + "/bridge.yaml"
	noticeFile     = runDir + "/notice.txt"
	authorizedKeys = runDir + "/ssh/authorized_keys"
)

type appliance struct {
	root      string // stands before every path
	statusURL string
	log       *slog.Logger
	// command runs a program of the system and returns its output.
	command   func(ctx context.Context, name string, args ...string) ([]byte, error)
	networked func() bool

	wifi     network
	mistakes []string
}

// Run applies the card, tells systemd so, and reports on the terminal until ctx ends.
func Run(ctx context.Context, log *slog.Logger) error {
	a, err := onImage(log)
	if err != nil {
		return err
	}
	if err := a.boot(ctx); err != nil {
		return err
	}
	if _, err := daemon.SdNotify(true, daemon.SdNotifyReady); err != nil {
		return fmt.Errorf("tell systemd that the settings are ready: %w", err)
	}
	debug.SetGCPercent(25)
	debug.FreeOSMemory()
	a.watch(ctx)
	return nil
}

func onImage(log *slog.Logger) (*appliance, error) {
	if _, err := os.Stat("/etc/comstar-image"); err != nil {
		return nil, errors.New("this is not the comstar image, and its settings are left alone")
	}
	return &appliance{root: "/", statusURL: "http://127.0.0.1:8776/control/status", log: log, command: command, networked: networked}, nil
}

func (a *appliance) path(name string) string { return filepath.Join(a.root, name) }

func command(ctx context.Context, name string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, name, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", name, err, strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return out, err
}

// withCard mounts the boot partition, "ro" or "rw", for as long as use runs: FAT has no journal.
func (a *appliance) withCard(ctx context.Context, mode string, use func(dir string) error) error {
	unlock, err := a.lockCard()
	if err != nil {
		return err
	}
	defer unlock()
	ctx, dir := context.WithoutCancel(ctx), a.path(bootDir)
	mount := func() error {
		_, err := a.command(ctx, "mount", "-t", "vfat", "-o", mode+",noatime,nosuid,nodev,noexec,umask=077", bootDevice, dir)
		return err
	}
	if err := mount(); err != nil {
		// A run that was killed may have left it mounted.
		if _, stale := a.command(ctx, "umount", dir); stale != nil || mount() != nil {
			return err
		}
	}
	err = use(dir)
	_, unmountErr := a.command(ctx, "umount", dir)
	return errors.Join(err, unmountErr)
}

// lockCard takes turns between the two services that use the boot partition.
func (a *appliance) lockCard() (unlock func(), _ error) {
	lock := flock.New(a.path(runDir + "/card.lock"))
	return func() { _ = lock.Close() }, lock.Lock()
}

// repairBootDrive frees what a power cut left half written.
func (a *appliance) repairBootDrive(ctx context.Context) {
	unlock, err := a.lockCard()
	if err != nil {
		return
	}
	report, err := a.command(ctx, "fsck.vfat", "-a", bootDevice)
	unlock()
	if err == nil { // its status is 1 once it has repaired anything
		return
	}
	a.log.Info("checked the boot drive", "report", string(report), "status", err)
	_ = a.withCard(ctx, "rw", func(drive string) error {
		salvaged, err := filepath.Glob(filepath.Join(drive, "[Ff][Ss][Cc][Kk][0-9]*.[Rr][Ee][Cc]"))
		for _, path := range salvaged {
			_ = os.Remove(path)
		}
		return err
	})
}

// overwrite writes over a file's own blocks, so that the old bytes are gone and
// a power cut cannot take its directory entry.
func overwrite(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil {
		err = errors.Join(file.Truncate(int64(len(data))), file.Sync())
	}
	return errors.Join(err, file.Close())
}
