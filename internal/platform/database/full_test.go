package database

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
)

// The ways in which a store is found at a start, each with one note in it once it is migrated.
var found = map[string]func(t *testing.T, path string){
	"missing":          func(*testing.T, string) {},
	"stopped":          func(_ *testing.T, path string) { _ = must.Get(Open(path, []string{first, second})).Close() },
	"older":            func(_ *testing.T, path string) { _ = must.Get(Open(path, []string{first})).Close() },
	"killed":           func(t *testing.T, path string) { copyWhileOpen(t, path, first, second) },
	"older and killed": func(t *testing.T, path string) { copyWhileOpen(t, path, first) },
	"restored": func(t *testing.T, path string) {
		db := must.Get(Open(filepath.Join(t.TempDir(), "store.db"), []string{first, second}))
		defer db.Close()
		must.Get(db.Exec("VACUUM INTO ?", path))
	},
}

// copyWhileOpen leaves all the data in the write-ahead log. The -shm file is gone, as if its space had been taken.
func copyWhileOpen(t *testing.T, path string, migrations ...string) {
	source := filepath.Join(t.TempDir(), "store.db")
	defer must.Get(Open(source, migrations)).Close()
	for _, suffix := range []string{"", "-wal"} {
		must.Get(0, os.WriteFile(path+suffix, must.Get(os.ReadFile(source+suffix)), 0o600))
	}
}

func requireNotes(t *testing.T, db *sql.DB, want int) {
	t.Helper()
	var got int
	if err := db.QueryRow("SELECT count(stars) FROM notes").Scan(&got); err != nil || got != want {
		t.Fatalf("read %d notes, want %d: %v", got, want, err)
	}
}

func TestAStoreOpensOnAFullDiskAndWritesOnceThereIsRoom(t *testing.T) {
	disk := rig.SmallDisk(t, 1<<20)
	if disk == nil {
		return
	}
	const insert = "INSERT INTO notes (text) VALUES ('new')"
	for lack, fill := range map[string]func(){"bytes": disk.Fill, "inodes": disk.FillInodes} {
		for name, prepare := range found {
			t.Run(name+" without "+lack, func(t *testing.T) {
				path := filepath.Join(disk.Dir, name+lack+".db")
				prepare(t, path)
				fill()
				defer disk.Free()
				db, err := Open(path, []string{first, second})
				if err != nil {
					t.Fatal(err)
				}
				defer db.Close()
				fill()
				if _, err := db.Exec(insert); err == nil {
					t.Error("a write succeeded on a full disk")
				}
				requireNotes(t, db, 1)

				disk.Free()
				must.Get(db.Exec(insert))
				other := must.Get(Open(path, []string{first, second}))
				defer other.Close()
				requireNotes(t, other, 2)
			})
		}
	}
}
