package hubdb

import (
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/platform/database"
)

func openIn(dir string) (_ *Store, closeAll func()) {
	db := must.Get(Open(filepath.Join(dir, FileName)))
	s := must.Get(OpenStore(db, dir, slog.New(slog.DiscardHandler)))
	return s, func() {
		s.Close()
		_ = db.Close()
	}
}

func countTokens(s *Store) (count int) {
	must.Get(0, s.DB.QueryRow("SELECT count(*) FROM tokens").Scan(&count))
	return count
}

func TestEveryTokenCanBeRevokedWithoutAFreeByteOrInode(t *testing.T) {
	disk := rig.SmallDisk(t, 4<<20)
	if disk == nil {
		return
	}
	const tokens = 3 * blockSize / slotSize
	s, closeAll := openIn(disk.Dir)
	must.Get(0, s.Commit(func(tx *sql.Tx) error {
		for i := range tokens {
			must.Get(tx.Exec("INSERT INTO tokens (id, hash, record) VALUES (?, ?, '{}')", i, ID{1, byte(i), byte(i >> 8)}))
		}
		return nil
	}))
	ids := must.Get(ReadIDs(s.DB, "SELECT hash FROM tokens"))
	closeAll()

	disk.FillInodes()
	s, closeAll = openIn(disk.Dir)
	for some := range slices.Chunk(ids, 50) {
		must.Get(0, s.AddTombstones(some))
	}
	closeAll()

	synctest.Test(t, func(t *testing.T) {
		s, closeAll := openIn(disk.Dir)
		defer closeAll()
		for _, id := range ids {
			if !s.Revoked(id) {
				t.Fatalf("%s is not revoked", id.Short())
			}
		}
		disk.Free()
		time.Sleep(retryInterval)
		synctest.Wait()
		if left := countTokens(s); left != 0 {
			t.Errorf("%d revoked tokens are still in hub.db", left)
		}
	})
}

func TestARevocationThatCannotBeStoredSaysSoAndIsStoredLater(t *testing.T) {
	disk := rig.SmallDisk(t, 1<<20)
	if disk == nil {
		return
	}
	_ = must.Get(Open(filepath.Join(disk.Dir, FileName))).Close()
	disk.FillInodes()
	s, closeAll := openIn(disk.Dir)
	err := s.Revoke(Change{Action: TokenRevoked, ID: ID{1}})
	if err == nil || !strings.Contains(err.Error(), "could not be stored") || !s.Revoked(ID{1}) {
		t.Errorf("got %v", err)
	}
	disk.Free()
	closeAll()
	if ids := must.Get(ReadRevocations(disk.Dir)); len(ids) != 1 {
		t.Errorf("stored %d revocations", len(ids))
	}
}

func TestANewerRevocationsFileIsRefusedUntouched(t *testing.T) {
	text := "comstar revocations 2\n" + strings.Repeat("x", 100)
	dir := rig.Files(t, map[string]string{revocationsName: text})
	db := must.Get(Open(filepath.Join(dir, FileName)))
	defer db.Close()
	_, err := OpenStore(db, dir, slog.New(slog.DiscardHandler))
	if !errors.Is(err, database.ErrNewer) || string(must.Get(os.ReadFile(filepath.Join(dir, revocationsName)))) != text {
		t.Errorf("got %v", err)
	}
}

func TestMigrationDropsATicketThatALaterOneOvertook(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	db := must.Get(database.Open(path, migrations[:1]))
	must.Get(db.Exec(`INSERT INTO invites SELECT randomblob(32), column1, column2, 0, column3
		FROM (VALUES ('hall', 'overtaken', NULL), ('attic', 'other', NULL), ('hall', 'used', 'key'), ('hall', 'later', NULL))`))
	_ = db.Close()
	db = must.Get(Open(path))
	defer db.Close()
	var names string
	must.Get(0, db.QueryRow("SELECT group_concat(name, ' ' ORDER BY rowid) FROM invites").Scan(&names))
	if names != "other used later" {
		t.Errorf("the tickets are %q", names)
	}
}
