package journal

import (
	"path/filepath"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/platform/database"
)

// storedJournal has run for this long, and holds these rows of operations and keys.
func storedJournal(uptime time.Duration, dir, operations, keys string) (path string) {
	path = filepath.Join(dir, "journal.db")
	db := must.Get(database.Open(path, migrations))
	defer db.Close()
	must.Get(db.Exec("INSERT INTO journal VALUES (1, 'id', ?, NULL)", uptime))
	must.Get(db.Exec("INSERT INTO operations (id, state, uptime, fingerprint, record) SELECT *, '', '{}' FROM (VALUES " + operations + ")"))
	must.Get(db.Exec("INSERT INTO keys VALUES " + keys))
	return path
}

func TestMergeKeepsWhatIsFurtherAlongAtItsOwnAge(t *testing.T) {
	backup := storedJournal(1000, t.TempDir(),
		"('old', 'COMMITTED', 990), ('ended', 'PENDING', 900), ('settled', 'COMMITTED', 950), ('same', 'COMMITTED', 900), ('retry', 'COMMITTED', 999)",
		"('a', 'old'), ('b', 'ended'), ('c', 'settled'), ('d', 'same'), ('undelivered', 'same'), ('f', 'retry')")
	replaced := storedJournal(100, t.TempDir(),
		"('ended', 'COMMITTED', 95), ('settled', 'UNKNOWN', 50), ('same', 'COMMITTED', 60), ('new', 'UNKNOWN', 99), ('failed', 'FAILED', 70)",
		"('b', 'ended'), ('c', 'settled'), ('stale', 'settled'), ('d', 'same'), ('e', 'new'), ('f', 'failed')")
	check(Merge(backup, replaced))

	db := must.Get(database.Open(backup, migrations))
	defer db.Close()
	for query, want := range map[string]string{
		"SELECT group_concat(o.id || ' ' || state || ' ' || (j.uptime - o.uptime), ', ' ORDER BY seq) FROM operations o, journal j": "" +
			"old COMMITTED 10, ended COMMITTED 5, settled COMMITTED 50, same COMMITTED 40, retry COMMITTED 1, new UNKNOWN 1, failed FAILED 30",
		"SELECT group_concat(name || ' ' || operation, ', ' ORDER BY name) FROM keys": "a old, b ended, c settled, d same, e new, f retry",
	} {
		var got string
		check(db.QueryRow(query).Scan(&got))
		if got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestMergeDoesNotAgeTheBackupsRecords(t *testing.T) {
	backup := storedJournal(time.Minute, t.TempDir(), "('old', 'COMMITTED', 1)", "('a', 'old')")
	check(Merge(backup, storedJournal(1000*time.Hour, t.TempDir(), "('new', 'COMMITTED', 1)", "('b', 'new')")))
	j := must.Get(Open(backup))
	defer j.Close()
	check(j.Expire(time.Hour))
	if must.Get(j.ByKey("a")) == nil || must.Get(j.ByKey("b")) != nil {
		t.Error("want the record of a minute kept, and that of 1000 hours dropped")
	}
}
