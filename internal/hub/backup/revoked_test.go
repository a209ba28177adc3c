package backup

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/hub/google"
	"comstar/internal/hub/hubdb"
)

// A folder is a hub's data, as a release with tombstones writes it or as one without.
type folder struct {
	t   *testing.T
	dir string
}

// formatOne is a folder of the first release, with no tokens, pairings or tickets.
func formatOne(t *testing.T) folder {
	f := folder{t, t.TempDir()}
	must.Succeed(t, copyFile(hubStore, "../../dev/e2e/formats/testdata/1-first-release/hub", f.dir))
	f.exec("DELETE FROM tokens; DELETE FROM terminals; DELETE FROM invites")
	return f
}

func (f folder) store() string { return filepath.Join(f.dir, hubStore) }

func (f folder) exec(statement string, args ...any) {
	f.t.Helper()
	must.Succeed(f.t, onStore(f.store(), func(db *sql.DB) error {
		_, err := db.Exec(statement, args...)
		return err
	}))
}

func idOf(name string) hubdb.ID { return sha256.Sum256([]byte(name)) }

// grantOld gives a user a token as the first release did, and a Google account.
func (f folder) grantOld(user string) {
	f.exec("INSERT INTO tokens (id, hash, record) VALUES (?, ?, ?)", user, idOf(user), fmt.Sprintf(`{"user":%q}`, user))
	must.Succeed(f.t, google.Open(f.dir).Save(user, google.Grant{RefreshToken: "first"}))
}

func (f folder) revokeOld(user string) {
	f.exec("DELETE FROM tokens WHERE id = ?", user)
	must.Succeed(f.t, google.Open(f.dir).Remove(user))
}

func (f folder) pairOld(room, terminal string) {
	f.exec("INSERT OR REPLACE INTO terminals (room, name, key, paired) VALUES (?1, ?1, ?2, 0)", room, idOf(terminal))
}

// withStore runs this release on the folder.
func (f folder) withStore(use func(*hubdb.Store)) {
	db, err := hubdb.Open(f.store())
	must.Succeed(f.t, err)
	defer db.Close()
	store, err := hubdb.OpenStore(db, f.dir, quiet)
	must.Succeed(f.t, err)
	defer store.Close()
	use(store)
}

func (f folder) grant(user string) {
	f.withStore(func(*hubdb.Store) {})
	f.grantOld(user)
	f.exec("UPDATE tokens SET created = 1 WHERE id = ?", user)
}

func (f folder) revoke(user string) {
	f.withStore(func(s *hubdb.Store) { must.Succeed(f.t, s.AddTombstones([]hubdb.ID{idOf(user)})) })
	must.Succeed(f.t, google.Open(f.dir).Remove(user))
}

func (f folder) restore(file string) (warnings string) {
	f.t.Helper()
	restored, err := Restore(file, f.dir, true, quiet)
	must.Succeed(f.t, err)
	return strings.Join(restored.Warnings, "\n")
}

func (f folder) column(query string) (values []string) {
	f.withStore(func(s *hubdb.Store) {
		var joined sql.NullString
		must.Succeed(f.t, s.DB.QueryRow("SELECT group_concat(value, ' ') FROM ("+query+" ORDER BY 1)").Scan(&joined))
		values = strings.Fields(joined.String)
	})
	return values
}

// admits requires that exactly these users have a token and an account.
func (f folder) admits(users ...string) {
	f.t.Helper()
	tokens, accounts := f.column("SELECT id AS value FROM tokens"), google.Open(f.dir).Users()
	if !slices.Equal(tokens, users) || !slices.Equal(accounts, users) {
		f.t.Errorf("tokens %q and accounts %q, want %q", tokens, accounts, users)
	}
}

// eachRelease runs a test on a folder that the first release writes for as long as it can, and on one of this release.
func eachRelease(t *testing.T, test func(f folder, grant, revoke func(user string))) {
	t.Parallel()
	t.Run("without tombstones", func(t *testing.T) {
		f := formatOne(t)
		test(f, f.grantOld, f.revokeOld)
	})
	t.Run("with tombstones", func(t *testing.T) {
		f := formatOne(t)
		test(f, f.grant, f.revoke)
	})
}

func TestWhatWasRevokedStaysSoAndWhatWasDisplacedComesBack(t *testing.T) {
	eachRelease(t, func(f folder, grant, revoke func(string)) {
		grant("ada")
		grant("bob")
		monday := save(f.t, f.dir)
		grant("cy")
		grant("di")
		tuesday := save(f.t, f.dir)
		revoke("bob")
		revoke("di")

		f.restore(monday)
		f.admits("ada")
		f.restore(tuesday)
		f.admits("ada", "cy")
		f.revoke("cy")
		f.restore(monday)
		f.restore(tuesday)
		f.admits("ada")
	})
}

func TestAFolderFromAnEarlierBackupHasRevokedNothingOfALaterOne(t *testing.T) {
	eachRelease(t, func(f folder, grant, revoke func(string)) {
		grant("ada")
		grant("bob")
		grant("cy")
		monday := save(f.t, f.dir)
		grant("di")
		revoke("bob")
		tuesday := save(f.t, f.dir)

		moved := folder{f.t, f.t.TempDir()}
		moved.restore(monday)
		moved.revoke("cy")
		moved.restore(tuesday)
		moved.admits("ada", "di")
		moved.restore(monday)
		moved.admits("ada")
	})
}

func TestAnotherHubsFolderRevokesNothing(t *testing.T) {
	eachRelease(t, func(f folder, grant, _ func(string)) {
		grant("ada")
		other := formatOne(f.t)
		other.exec("UPDATE identity SET seed = randomblob(32)")
		other.grant("bob")
		for _, into := range []folder{other, {f.t, hubData(f.t, nil)}, {f.t, f.t.TempDir()}} {
			if warnings := into.restore(save(f.t, f.dir)); !strings.Contains(warnings, "no data of this hub") {
				f.t.Errorf("the warnings are %q", warnings)
			}
			into.admits("ada")
		}
	})
}

func TestRevocationsOutliveAStoreThatCannotBeRead(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func([]byte) []byte{
		"damaged": func([]byte) []byte { return bytes.Repeat([]byte("x"), 4096) },
		"emptied": func([]byte) []byte { return nil },
		"newer":   func(store []byte) []byte { store[60] = 1; return store },
	} {
		f := formatOne(t)
		f.grant("ada")
		f.grant("bob")
		file := save(t, f.dir)
		f.revoke("bob")
		store, err := os.ReadFile(f.store())
		must.Succeed(t, err)
		spoilt := spoil(store)
		must.Succeed(t, os.WriteFile(f.store(), spoilt, 0o600))
		must.Succeed(t, os.WriteFile(filepath.Join(f.dir, journalStore), spoilt, 0o600))

		warnings := f.restore(file)
		if !strings.Contains(warnings, "hub.db could not be read") || !strings.Contains(warnings, "may act a second time") {
			t.Errorf("%s: the warnings are %q", name, warnings)
		}
		f.admits("ada")
		aside, _ := filepath.Glob(filepath.Join(f.dir, asidePrefix+"*", hubStore))
		if kept, err := os.ReadFile(aside[0]); err != nil || !bytes.Equal(kept, spoilt) {
			t.Errorf("%s: the old store was changed: %v", name, err)
		}
	}
}

func TestPairingsTicketsAndAccountsOfTheFirstReleaseKeepTheirLaterState(t *testing.T) {
	t.Parallel()
	f := formatOne(t)
	f.grantOld("ada")
	for _, room := range []string{"attic", "cellar", "hall", "kitchen"} {
		f.pairOld(room, room)
		f.exec("INSERT INTO invites VALUES (?1, ?2, ?2, 0, NULL)", idOf("ticket "+room), room)
	}
	file := save(t, f.dir)
	f.exec("DELETE FROM terminals WHERE room = 'attic'; DELETE FROM invites WHERE room = 'attic'")
	f.pairOld("garage", "cellar")
	f.pairOld("hall", "spare")
	f.exec("UPDATE invites SET used_by = ? WHERE room = 'hall'", idOf("spare"))
	must.Succeed(t, google.Open(f.dir).Save("ada", google.Grant{RefreshToken: "second"}))

	for range 2 {
		f.restore(file)
		want := []string{fmt.Sprintf("garage=%X", [32]byte(idOf("cellar"))), fmt.Sprintf("hall=%X", [32]byte(idOf("spare"))), fmt.Sprintf("kitchen=%X", [32]byte(idOf("kitchen")))}
		if got := f.column("SELECT room || '=' || hex(key) AS value FROM terminals"); !slices.Equal(got, want) {
			t.Errorf("the terminals are %q", got)
		}
		if got := f.column("SELECT room AS value FROM invites"); !slices.Equal(got, []string{"cellar", "kitchen"}) {
			t.Errorf("the tickets are for %q", got)
		}
		if account, _ := os.ReadFile(filepath.Join(f.dir, "google", "ada.json")); !bytes.Contains(account, []byte("second")) {
			t.Errorf("the account is %s", account)
		}
	}
}
