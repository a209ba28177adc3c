package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// filled returns a closed journal in which each operation's key is its id.
func filled(t *testing.T, ops ...Operation) (path string) {
	path = filepath.Join(t.TempDir(), "journal.db")
	j := must.Get(Open(path))
	defer j.Close()
	for _, op := range ops {
		check(j.Save(op, op.ID))
	}
	return path
}

func wantStates(t *testing.T, j *Journal, want map[string]State) {
	t.Helper()
	for key, state := range want {
		var got State
		if op := must.Get(j.ByKey(key)); op != nil {
			got = op.State
		}
		if got != state {
			t.Errorf("%s is %q, want %q", key, got, state)
		}
	}
}

func TestPendingAtStartWasSentAndNotAnswered(t *testing.T) {
	j := must.Get(Open(filled(t, Operation{ID: "feed", State: Pending}, Operation{ID: "set", State: Pending, Idempotent: true})))
	defer j.Close()
	wantStates(t, j, map[string]State{"feed": Unknown, "set": Failed})
}

func TestExpiryCountsRunningTimeAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		path := filled(t, Operation{ID: "done", State: Committed, Started: time.Unix(0, 0)}, Operation{ID: "doubt", State: Unknown})
		for _, want := range []State{Committed, ""} {
			time.Sleep(30 * 365 * day) // the clock jumps
			j := must.Get(Open(path))
			time.Sleep(4 * day)
			check(j.Expire(7 * day))
			wantStates(t, j, map[string]State{"done": want, "doubt": Unknown})
			check(j.Close())
		}
	})
}

func TestADamagedOrNewerJournalIsRefusedUntouched(t *testing.T) {
	const versionAt, pageSize = 63, 4096
	for want, spoil := range map[string]func([]byte){
		"is damaged":      func(file []byte) { clear(file[pageSize:]) },
		"upgrade comstar": func(file []byte) { file[versionAt]++ },
	} {
		path := filled(t, Operation{ID: "feed", State: Pending})
		file := must.Get(os.ReadFile(path))
		spoil(file)
		check(os.WriteFile(path, file, 0o600))
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(must.Get(os.ReadFile(path)), file) {
			t.Errorf("want %q and the same file, got %v", want, err)
		}
	}
}
