package restart

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"comstar/internal/platform/jsonfile"
	"comstar/internal/platform/machine"
)

// The copy in RAM is written at every change. The card's is rationed: a burst of saves, and then one each savePeriod.
const (
	saveBurst  = 20
	savePeriod = 3 * time.Hour
	// gather lets the lines that come together be saved together.
	gather = 2 * time.Second
	// lookPeriod is how often the time is sought, and the count of processes killed for memory is brought up to date.
	lookPeriod = time.Minute
)

// Run keeps the card's copy up to date until ctx ends.
func (k *Keeper) Run(ctx context.Context, clock Clock) {
	if k == nil || k.lock == nil {
		return
	}
	k.mu.Lock()
	k.clock = clock
	k.mu.Unlock()
	look := time.NewTicker(machine.Idle(lookPeriod))
	defer look.Stop()
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-look.C:
			k.look()
		case <-k.changed:
			if due == nil {
				due = time.After(max(gather, k.untilAllowed()))
			}
		case <-due:
			k.look()
			select {
			case <-k.changed: // this save covers it
			default:
			}
			due = nil
			k.save()
		}
	}
}

// look dates this boot's restarts once the time is known, and notes any new kill for memory, which this run has survived.
func (k *Keeper) look() {
	now, kills := k.now(), oomKills(k.Root)
	undated := func(r restart) bool { return !now.IsZero() && r.At.IsZero() && r.Boot == k.record.Run.Boot }
	k.mu.Lock()
	stale := kills != k.record.Run.OOMKills || slices.ContainsFunc(k.record.Restarts, undated)
	k.mu.Unlock()
	if !stale {
		return
	}
	k.change(func(r *record) {
		r.Run.OOMKills, r.Restarts = kills, slices.Clone(r.Restarts)
		for i, each := range r.Restarts {
			if undated(each) {
				r.Restarts[i].At = now.Add(each.Uptime - time.Since(k.booted)).UTC().Truncate(time.Second)
			}
		}
	})
	k.markChanged()
}

// change writes the copy in RAM, and returns the record. Edit must replace a slice rather than write in it.
func (k *Keeper) change(edit func(*record)) record {
	k.mu.Lock()
	defer k.mu.Unlock()
	edit(&k.record)
	if k.RAM != "" {
		k.complain(jsonfile.Save(filepath.Join(k.RAM, recordFile), k.record))
	}
	return k.record
}

func (k *Keeper) markChanged() {
	select {
	case k.changed <- struct{}{}:
	default:
	}
}

// saveIfAllowed keeps to the ration only if RAM can stand in, since the next start must find this run.
func (k *Keeper) saveIfAllowed(urgent bool) {
	if urgent || k.RAM == "" || k.untilAllowed() <= 0 {
		k.save()
		return
	}
	k.change(func(*record) {})
	k.markChanged()
}

func (k *Keeper) untilAllowed() time.Duration {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.record.Run.PaidTo - time.Since(k.booted) - (saveBurst-1)*savePeriod
}

// save holds no lock while it waits for the card, so that a stalled one does not stop the log.
func (k *Keeper) save() {
	saved := k.change(func(r *record) { r.Run.spend(time.Since(k.booted)) })
	k.complain(jsonfile.SaveOrOverwrite(filepath.Join(k.Data, recordFile), saved))
}

// spend moves on the moment at which the whole burst is allowed again.
func (r *run) spend(uptime time.Duration) {
	r.PaidTo = min(max(r.PaidTo, uptime)+savePeriod, uptime+saveBurst*savePeriod)
}

func (k *Keeper) complain(err error) {
	if err != nil {
		k.warned.Do(func() { k.log.Warn("the reason for the next restart may be lost; check the disk", "why", err) })
	}
}
