package backup

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/must"
)

func save(t *testing.T, dir string) (file string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "backup.tar.gz")
	must.Succeed(t, Save(file, false, func(w io.Writer) error { return Write(t.Context(), w, dir) }))
	return file
}

// texts lists the .txt files of a folder, each with what it holds.
func texts(t *testing.T, dir string) (found []string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "*.txt"))
	for _, file := range files {
		text, err := os.ReadFile(file)
		must.Succeed(t, err)
		found = append(found, filepath.Base(file)+" "+string(text))
	}
	return found
}

func oldAndNew(t *testing.T) (dir, file string, before, after []string) {
	dir = hubData(t, map[string]string{"a.txt": "old", "only-old.txt": "old", "z.txt": "old"})
	source := hubData(t, map[string]string{"a.txt": "new", "only-new.txt": "new", "z.txt": "new"})
	return dir, save(t, source), texts(t, dir), texts(t, source)
}

func TestARestoreThatStopsAtAnyStepLeavesOneWholeFolder(t *testing.T) {
	t.Parallel()
	dir, file, before, after := oldAndNew(t)
	var stops []string
	stop := func() {
		stops = append(stops, t.TempDir())
		must.Succeed(t, os.CopyFS(stops[len(stops)-1], os.DirFS(dir)))
	}
	_, err := restore(file, dir, true, quiet, func(from, to string) error {
		stop()
		defer stop()
		return os.Rename(from, to)
	})
	must.Succeed(t, err)
	for i, stopped := range stops {
		must.Succeed(t, FinishRestore(stopped))
		want, wantAside := after, before
		if i == 0 {
			want, wantAside = before, nil
		}
		got, aside := texts(t, stopped), texts(t, filepath.Join(stopped, asidePrefix+"*"))
		_, err := os.Stat(filepath.Join(stopped, hubStore))
		if err != nil || !slices.Equal(got, want) || !slices.Equal(aside, wantAside) || interrupted(stopped) != nil {
			t.Errorf("stop %d leaves %q, with %q aside and %q over: %v", i, got, aside, interrupted(stopped), err)
		}
	}
}

func TestOldDataThatCannotBeMovedIsPutBack(t *testing.T) {
	t.Parallel()
	dir, file, before, _ := oldAndNew(t)
	_, err := restore(file, dir, true, quiet, func(from, to string) error {
		if strings.HasSuffix(from, "z.txt") {
			return errors.New("it is a mount point")
		}
		return os.Rename(from, to)
	})
	if got := texts(t, dir); err == nil || !slices.Equal(got, before) || interrupted(dir) != nil {
		t.Errorf("got %v, leaving %q and %q", err, got, interrupted(dir))
	}
}

func TestTheJournalsKeyStaysOnItsMachine(t *testing.T) {
	t.Parallel()
	file := save(t, hubData(t, map[string]string{journalKey: "theirs"}))
	packed, err := os.Open(file)
	must.Succeed(t, err)
	defer packed.Close()
	unpacked := t.TempDir()
	_, err = unpack(packed, unpacked)
	must.Succeed(t, err)
	if _, err := os.Stat(filepath.Join(unpacked, journalKey)); err == nil {
		t.Error("the backup holds the key")
	}

	dir := hubData(t, map[string]string{journalKey: "ours"})
	_, err = Restore(file, dir, true, quiet)
	must.Succeed(t, err)
	if key, err := os.ReadFile(filepath.Join(dir, journalKey)); string(key) != "ours" {
		t.Errorf("the key is %q, %v", key, err)
	}
}
