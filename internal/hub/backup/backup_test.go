package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/database"
)

var quiet = slog.New(slog.DiscardHandler)

func hubData(t testing.TB, files map[string]string) string {
	dir := rig.Files(t, files)
	db, err := hubdb.Open(filepath.Join(dir, hubStore))
	must.Succeed(t, err)
	must.Succeed(t, db.Close())
	return dir
}

func TestEveryStoreIsCopiedWhileItIsWritten(t *testing.T) {
	t.Parallel()
	kept := map[string]string{"google/resident.json": "token", "hosted/café door.json": "tools"}
	dir := hubData(t, kept)
	must.Succeed(t, os.Mkdir(filepath.Join(dir, asidePrefix+"1"), 0o700))
	must.Succeed(t, os.WriteFile(filepath.Join(dir, asidePrefix+"1", "old"), nil, 0o600))
	db, err := database.Open(filepath.Join(dir, "driver.db"), []string{"CREATE TABLE t (n); INSERT INTO t VALUES (7)"})
	must.Succeed(t, err)
	defer db.Close()
	stop := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		for {
			select {
			case <-stop:
				return
			default:
				if _, err := db.Exec("INSERT INTO t VALUES (1), (-1)"); err != nil {
					t.Error(err)
				}
			}
		}
	})
	file := filepath.Join(t.TempDir(), "b")
	err = Save(file, false, func(w io.Writer) error { return Write(t.Context(), w, dir) })
	close(stop)
	writer.Wait()
	must.Succeed(t, err)

	into := filepath.Join(t.TempDir(), "new", "data")
	_, err = Restore(file, into, false, quiet)
	must.Succeed(t, err)
	for name, want := range kept {
		if got, err := os.ReadFile(filepath.Join(into, name)); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
	var sum int
	must.Succeed(t, onStore(filepath.Join(into, "driver.db"), func(db *sql.DB) error { return db.QueryRow("SELECT sum(n) FROM t").Scan(&sum) }))
	if sum != 7 {
		t.Errorf("the copy sums to %d", sum)
	}
}

type member struct{ name, text, link string }

func pack(t testing.TB, members ...member) []byte {
	var out bytes.Buffer
	packed := gzip.NewWriter(&out)
	w := tar.NewWriter(packed)
	for _, m := range members {
		header := &tar.Header{Name: m.name, Size: int64(len(m.text)), Linkname: m.link}
		if m.link != "" {
			header.Typeflag = tar.TypeSymlink
		}
		must.Succeed(t, w.WriteHeader(header))
		_, err := io.WriteString(w, m.text)
		must.Succeed(t, err)
	}
	must.Succeed(t, errors.Join(w.Close(), packed.Close()))
	return out.Bytes()
}

func TestABadArchiveChangesNothing(t *testing.T) {
	t.Parallel()
	dir := hubData(t, nil)
	store, err := os.ReadFile(filepath.Join(dir, hubStore))
	must.Succeed(t, err)
	start, hub := member{name: manifestName, text: `{"version":1}`}, member{name: hubStore, text: string(store)}
	good := pack(t, start, hub)
	flipped := bytes.Clone(good)
	flipped[len(flipped)-6] ^= 1
	store[60] = 1 // the store's format version
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"empty":         {nil, "not made by"},
		"another tar":   {pack(t, hub), "not made by"},
		"newer":         {pack(t, member{name: manifestName, text: `{"version":2}`}, hub), "upgrade comstar"},
		"newer store":   {pack(t, start, member{name: hubStore, text: string(store)}), "upgrade comstar"},
		"cut short":     {good[:len(good)-4], "damaged"},
		"bad checksum":  {flipped, "damaged"},
		"no hub":        {pack(t, start), "holds no hub.db"},
		"damaged store": {pack(t, start, hub, member{name: "x.db", text: strings.Repeat("x", 4096)}), "damaged"},
		"twice":         {pack(t, start, hub, hub), "exists"},
		"parent":        {pack(t, start, hub, member{name: "a/../../x"}), "only plain files"},
		"absolute":      {pack(t, start, hub, member{name: filepath.Join(dir, "x")}), "only plain files"},
		"link":          {pack(t, start, hub, member{name: "x", link: dir}), "only plain files"},
		"lock":          {pack(t, start, hub, member{name: lockName}), "only plain files"},
	} {
		file := filepath.Join(rig.Files(t, map[string]string{"b": string(c.archive)}), "b")
		if _, err := Restore(file, dir, true, quiet); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Fatalf("%s: the folder now holds %v", name, entries)
		}
	}
}

func TestAFailedSaveKeepsTheOldFile(t *testing.T) {
	t.Parallel()
	dir := rig.Files(t, map[string]string{"b": "old"})
	file := filepath.Join(dir, "b")
	err := Save(file, true, func(w io.Writer) error { return Write(t.Context(), w, dir) })
	text, _ := os.ReadFile(file)
	if entries, _ := os.ReadDir(dir); err == nil || string(text) != "old" || len(entries) != 1 {
		t.Errorf("got %v, leaving %q in %v", err, text, entries)
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add("google/resident.json")
	f.Add("../x")
	f.Fuzz(func(t *testing.T, name string) {
		if strings.HasSuffix(name, "/") || tar.NewWriter(io.Discard).WriteHeader(&tar.Header{Name: name}) != nil {
			return
		}
		outer := t.TempDir()
		_, _ = unpack(bytes.NewReader(pack(t, member{name: manifestName, text: `{"version":1}`}, member{name: name})), filepath.Join(outer, "in"))
		if entries, _ := os.ReadDir(outer); len(entries) > 1 || len(entries) == 1 && entries[0].Name() != "in" {
			t.Errorf("%q made %v", name, entries)
		}
	})
}
