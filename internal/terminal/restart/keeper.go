package restart

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"comstar/internal/build"
	"comstar/internal/platform/datadir"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/health"
	"comstar/internal/terminal/boot"
)

const lockFile = "restarts.lock"

// A Keeper has the record of one data folder. A nil one, or one off Linux, keeps and reports nothing.
type Keeper struct {
	Data string
	RAM  string // a private folder in memory that outlives the process; optional
	Root fs.FS  // for /proc, /sys and /run

	log     *slog.Logger
	lock    io.Closer // nil unless it has begun
	booted  time.Time
	changed chan struct{} // holds one, while the card's copy is behind
	warned  sync.Once

	mu     sync.Mutex
	record record
	clock  Clock
}

// A Clock gives the true time, or zero while that is not known.
type Clock func() time.Time

// Begin records how the last run ended, and takes the process's crash output. It returns a logger that also feeds
// the record. Nothing that goes wrong here stops a bridge.
func (k *Keeper) Begin(log *slog.Logger, trial bool) *slog.Logger {
	if boot.ID(k.Root) == "" {
		return log
	}
	lock, err := datadir.Lock(k.Data, lockFile)
	if err != nil {
		return log // the bridge's own lock is about to say why
	}
	loaded, urgent, err := k.load()
	if err != nil {
		log.Warn("restarts are not recorded", "why", errors.Join(err, lock.Close()))
		return log
	}
	loaded.Run.Trial = trial
	k.log, k.lock, k.record = log, lock, loaded
	k.booted, k.changed = time.Now().Add(-boot.Uptime(k.Root)), make(chan struct{}, 1)
	k.saveIfAllowed(urgent)
	k.complain(k.catchCrashes())
	return slog.New(slog.NewMultiHandler(slog.NewTextHandler(logWriter{k}, nil), log.Handler()))
}

// End takes the bridge's error, and whether it stopped for an update. Run must have returned.
func (k *Keeper) End(err error, updating bool) {
	if k.lock == nil {
		return
	}
	defer k.lock.Close()
	k.change(func(r *record) {
		switch {
		case err != nil:
			r.Run.Ended, r.Run.Error = failed, clip(err.Error())
		case updating:
			r.Run.Ended = update
		default:
			r.Run.Ended = orderly
		}
	})
	k.saveIfAllowed(err == nil)
}

// Private is what the bridge's children must not reach, besides the data folder.
func (k *Keeper) Private() []string {
	if k == nil || k.RAM == "" {
		return nil
	}
	return []string{k.RAM}
}

// Findings is for the doctor and the console. Without Begin it reads the folder, and leaves it as it was.
func (k *Keeper) Findings() []health.Finding {
	if k == nil {
		return nil
	}
	if k.lock == nil {
		return k.storedFindings()
	}
	now := k.now()
	k.mu.Lock()
	defer k.mu.Unlock()
	return findings(ages(k.record.Restarts, k.record.Run.Boot, time.Since(k.booted), now))
}

func (k *Keeper) storedFindings() []health.Finding {
	if boot.ID(k.Root) == "" {
		return nil
	}
	stored, _, err := k.load()
	if err != nil {
		return []health.Finding{health.Unused("restart", "not recorded: "+err.Error())}
	}
	found := findings(ages(stored.Restarts, boot.ID(k.Root), boot.Uptime(k.Root), time.Now()))
	if len(found) > 0 && stored.Restarts[len(stored.Restarts)-1].Uptime > 0 { // the bridge's own, which only its next start dates
		_, why, _ := strings.Cut(found[0].Detail, ": ")
		found[0].Detail = "the bridge's last run: " + why
	}
	return found
}

// load returns the record for a run that starts now, with the end of the one before.
// It is urgent unless the bridge is failing, perhaps over and over.
func (k *Keeper) load() (r record, urgent bool, _ error) {
	err := jsonfile.Load(filepath.Join(k.Data, recordFile), recordFormat, &r)
	if errors.Is(err, jsonfile.ErrDamaged) {
		r = record{}
	} else if err != nil {
		return r, false, err
	}
	now := run{Boot: boot.ID(k.Root), Bridge: build.Version, RAM: k.RAM, OOMKills: oomKills(k.Root)}
	if ram := cmp.Or(k.RAM, r.Run.RAM); ram != "" {
		var fresher record
		err := jsonfile.Load(filepath.Join(ram, recordFile), recordFormat, &fresher)
		if err == nil && fresher.Run.Boot == now.Boot && (r.Run.RAM == ram || r.Run.Boot != now.Boot) {
			r = fresher
		}
	}
	var found restart
	var happened bool
	if r.Run.Boot == now.Boot {
		found, happened = bridgeRestart(r.Run, now, os.DirFS(cmp.Or(r.Run.RAM, k.Data)))
		found.Uptime, now.PaidTo = boot.Uptime(k.Root), r.Run.PaidTo
	} else {
		found, happened = systemRestart(r.Run, k.Root)
	}
	if happened {
		found.Boot = now.Boot
		r.add(found)
	}
	r.Version, r.Run = recordFormat, now
	return r, !happened || found.System || found.Cause.planned(), nil
}

// catchCrashes also clears what the last run left.
func (k *Keeper) catchCrashes() error {
	folder := cmp.Or(k.RAM, k.Data)
	_ = os.Remove(filepath.Join(folder, endedFile))
	file, err := os.OpenFile(filepath.Join(folder, crashFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return errors.Join(datadir.Inherit(file.Name()), debug.SetCrashOutput(file, debug.CrashOptions{}))
}

// logWriter takes one line at a time, as slog's handler gives it.
type logWriter struct{ *Keeper }

func (w logWriter) Write(text []byte) (int, error) {
	if line, keep := logLine(string(text)); keep {
		w.change(func(r *record) { r.Run.Lines = append(slices.Clone(last(r.Run.Lines, maxLines-1)), line) })
		w.markChanged()
	}
	return len(text), nil
}

func (k *Keeper) now() time.Time {
	k.mu.Lock()
	clock := k.clock
	k.mu.Unlock()
	if clock == nil {
		return time.Time{}
	}
	return clock()
}
