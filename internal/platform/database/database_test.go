package database

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/must"
)

const (
	first  = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')"
	second = "ALTER TABLE notes ADD COLUMN stars INTEGER DEFAULT 3"
)

func TestMigrationsApplyOnceAndWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	_ = must.Get(Open(path, []string{first})).Close()
	if _, err := Open(path, []string{first, second + "; nonsense"}); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Fatalf("a bad migration gave %v", err)
	}
	db := must.Get(Open(path, []string{first, second}))
	defer db.Close()
	var stars, synchronous int
	err := db.QueryRow("SELECT sum(stars), synchronous FROM notes, pragma_synchronous").Scan(&stars, &synchronous)
	if err != nil || stars != 3 || synchronous != 2 {
		t.Errorf("stars %d, synchronous %d: %v", stars, synchronous, err)
	}
	for _, file := range must.Get(filepath.Glob(path + "*")) {
		if mode := must.Get(os.Stat(file)).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %s", file, mode)
		}
	}
}

func TestRefusedStoresAreLeftUntouched(t *testing.T) {
	const versionAt, pageSize = 60, 4096
	for name, c := range map[string]struct {
		spoil func([]byte) []byte
		want  string
	}{
		"newer":    {func(b []byte) []byte { b[versionAt+3] = 9; return b }, "upgrade comstar"},
		"negative": {func(b []byte) []byte { b[versionAt] = 0xff; return b }, "is damaged"},
		"foreign":  {func([]byte) []byte { return bytes.Repeat([]byte("text\n"), 500) }, "is damaged"},
		"cut":      {func(b []byte) []byte { return b[:pageSize] }, "is damaged"},
		"bad page": {func(b []byte) []byte { clear(b[pageSize:]); return b }, "is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "store.db")
			_ = must.Get(Open(path, []string{first})).Close()
			spoilt := c.spoil(must.Get(os.ReadFile(path)))
			if err := os.WriteFile(path, spoilt, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := Open(path, []string{first, second}); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v", err)
			}
			if !bytes.Equal(must.Get(os.ReadFile(path)), spoilt) {
				t.Error("the file changed")
			}
		})
	}
}

func TestOddPathsNameFiles(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, path := range []string{":memory:", "a b?mode=ro#c", "100%41", "küche", "file:x", "/" + dir + "/slashes"} {
		db, err := Open(path, []string{first})
		if err != nil {
			t.Errorf("%s: %v", path, err)
			continue
		}
		_ = db.Close()
		if !bytes.Contains(must.Get(os.ReadFile(path)), []byte("kept")) {
			t.Errorf("%s does not hold the data", path)
		}
	}
	if _, err := Open("missing/store.db", nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing folder gave %v", err)
	}
}

func TestAFailedChangeIsUndone(t *testing.T) {
	db := must.Get(Open(filepath.Join(t.TempDir(), "store.db"), []string{first}))
	defer db.Close()
	for _, query := range []string{"nonsense", "SELECT 1"} {
		err := Transact(db, func(tx *sql.Tx) error {
			must.Get(tx.Exec("DELETE FROM notes"))
			_, err := tx.Exec(query)
			return err
		})
		var kept bool
		if readErr := Each(db, func(*sql.Rows) error { kept = true; return nil }, "SELECT * FROM notes"); readErr != nil || kept != (query == "nonsense") || kept != (err != nil) {
			t.Errorf("%s: kept is %v: %v, %v", query, kept, err, readErr)
		}
	}
}
