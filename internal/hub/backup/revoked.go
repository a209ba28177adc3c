package backup

import (
	"bytes"
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/database"
)

const googleFolder = "google"

// A comparison decides which of a backup's credentials have ended since, by the data that it replaces.
type comparison struct {
	backup, old *roster
	sameHub     bool
	// sameAccounts is also set if the old hub.db does not say whose the folder is, but accounts were linked in it.
	sameAccounts bool
	// backupIsLater is set if the backup knows more than the old data, which came from an earlier one.
	backupIsLater bool
}

// ended reports whether one of the backup's credentials has since been revoked. One with no tombstone
// counts as revoked if it is missing from the old data, unless that data cannot have known of it.
func (c comparison) ended(x credential) bool {
	if c.old.tombstones[x.id] {
		return true
	}
	_, live := c.old.live[x.id]
	known := c.sameHub || (x.kind == googleKind && c.sameAccounts)
	if live || !known || !c.old.complete[x.kind] {
		return false
	}
	displaced, seen := c.old.restored[x.id]
	if seen {
		return !displaced
	}
	return !x.tracked && !c.backupIsLater
}

// supersedes reports whether one of the old data's credentials is the later state of one of the backup's:
// the terminal that replaced it, the same terminal paired anew, or a user's account linked anew.
func (c comparison) supersedes(old credential) bool {
	if !c.sameHub || c.backup.tombstones[old.id] {
		return false
	}
	earlier, inBoth := c.backup.live[old.id]
	pairing, named := c.inBackupsNames(old.pairing)
	switch {
	case old.kind == googleKind:
		return inBoth && !c.backupIsLater && old.account.Problem == ""
	case old.kind != pairingKind || !named:
		return false
	case inBoth:
		return !c.backupIsLater && earlier.pairing.room != pairing.room
	}
	for _, x := range c.backup.live {
		related := x.pairing.room == pairing.room || bytes.Equal(x.pairing.key, old.pairing.key)
		if related && c.ended(x) {
			return true
		}
	}
	return false
}

// carryAccess ends in the restored data what has ended in the old.
func (c *carry) carryAccess() error {
	oldPath, err := c.copyStore(hubStore)
	if err != nil {
		return err
	}
	path := filepath.Join(c.to, hubStore)
	db, err := hubdb.Open(path)
	if err != nil {
		return err
	}
	defer db.Close()
	both := c.compare(readRoster(c.to, path), readRoster(c.from, oldPath))
	if both.backup.unread != nil {
		return both.backup.unread
	}
	if err := c.endCredentials(db, both); err != nil {
		return err
	}
	if err := c.copySuccessors(db, both); err != nil {
		return err
	}
	result := readRoster(c.to, path)
	if result.unread != nil {
		return result.unread
	}
	c.listChanges(both, result)
	c.warnOfRenames(both)
	return database.Transact(db, func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT OR REPLACE INTO oauth_clock VALUES (1, ?)", max(both.backup.clock, both.old.clock))
		return errors.Join(err, writeRestored(tx, both, result), c.writeGap(tx, both))
	})
}

func (c *carry) compare(backup, old *roster) comparison {
	both := comparison{backup: backup, old: old, sameHub: old.seed != nil && bytes.Equal(old.seed, backup.seed)}
	both.backupIsLater = both.sameHub && old.gap.contains(c.Taken)
	_, err := os.Stat(filepath.Join(c.from, googleFolder))
	both.sameAccounts = old.seed == nil && err == nil

	const advice = "tokens revoked and terminals unpaired since the backup may work again; " +
		"start the hub, then check `comstar token list`, `comstar terminals`, `comstar ticket list` and `comstar google list`"
	if old.unread != nil {
		c.warnf("the old %s could not be read whole (%v), so %s", hubStore, old.unread, advice)
	} else if !both.sameHub {
		c.warnf("the folder held no data of this hub, so %s", advice)
	}
	return both
}

func (c *carry) endCredentials(db *sql.DB, both comparison) error {
	ended := slices.Collect(maps.Keys(both.old.tombstones))
	for _, x := range both.backup.live {
		switch {
		case !both.ended(x):
		case x.kind == googleKind: // it is named by its user, who may link again, so it gets no tombstone
			if err := os.Remove(filepath.Join(c.to, accountFile(x))); err != nil {
				return err
			}
		default:
			ended = append(ended, x.id)
		}
	}
	store, err := hubdb.OpenStore(db, c.to, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer store.Close()
	return store.AddTombstones(ended)
}

func accountFile(x credential) string { return filepath.Join(googleFolder, x.account.User+".json") }

func (c *carry) copySuccessors(db *sql.DB, both comparison) error {
	for _, x := range both.old.live {
		var err error
		switch {
		case !both.supersedes(x):
		case x.kind == googleKind:
			err = copyFile(accountFile(x), c.from, c.to)
		default:
			p, _ := both.inBackupsNames(x.pairing)
			_, err = db.Exec("INSERT OR REPLACE INTO terminals (room, name, key, paired, offer, pairing) "+
				"VALUES (?1, ?2, ?3, ?4, ?5, nullif(?6, ?3))",
				p.room, p.name, p.key, p.paired, p.capabilities, x.id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listChanges says how the result differs from the old data, and from the backup.
func (c *carry) listChanges(both comparison, result *roster) {
	add := func(of, notIn *roster, change func(credential) hubdb.Change) {
		for id, x := range of.live {
			if _, there := notIn.live[id]; !there {
				c.changes = append(c.changes, change(x))
			}
		}
	}
	add(both.backup, result, func(x credential) hubdb.Change { return x.change(x.kind.end, "it ended after the backup was taken") })
	add(both.old, result, func(x credential) hubdb.Change { return x.change(x.kind.end, "it is not in the backup") })
	add(result, both.old, func(x credential) hubdb.Change { return x.change(x.kind.begin, "it is in the backup") })
	slices.SortFunc(c.changes, func(a, b hubdb.Change) int {
		return cmp.Or(cmp.Compare(a.Why, b.Why), cmp.Compare(a.Action, b.Action), cmp.Compare(fmt.Sprint(a.Details), fmt.Sprint(b.Details)))
	})
}

// writeRestored tells the next restore which credentials this one displaced, so that it does not take them for revoked.
func writeRestored(tx *sql.Tx, both comparison, result *roster) error {
	displaced := map[hubdb.ID]bool{}
	if both.sameHub {
		maps.Copy(displaced, both.old.restored)
		for id := range both.old.live {
			wasDisplaced, seen := both.old.restored[id]
			endedInBackup := both.backupIsLater && seen && !wasDisplaced
			displaced[id] = !endedInBackup
		}
	}
	for id := range both.backup.live {
		displaced[id] = false
	}
	for id := range result.live {
		displaced[id] = false
	}
	for id, is := range displaced {
		if _, err := tx.Exec("INSERT OR REPLACE INTO restored VALUES (?, ?)", id, is); err != nil {
			return err
		}
	}
	return nil
}

func (c *carry) writeGap(tx *sql.Tx, both comparison) error {
	g := both.old.gap
	switch {
	case !both.sameHub:
		g = gap{c.Taken, time.Now()}
	case both.backupIsLater:
		g.since = c.Taken
	}
	if _, err := tx.Exec("DELETE FROM restore_gap"); err != nil || g.since.IsZero() {
		return err
	}
	_, err := tx.Exec("INSERT INTO restore_gap VALUES (1, ?, ?)", g.since.UnixNano(), g.until.UnixNano())
	return err
}
