package datasync

import (
	"database/sql"
	"testing"
)

func TestABatchAtAndOverItsBytes(t *testing.T) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for over, want := range []int{2, 1} {
		tx, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := tx.Exec("CREATE TABLE records AS SELECT 1 AS seq, zeroblob(?) AS body UNION ALL SELECT 2, 'x'", 512<<10-1+over); err != nil {
			t.Fatal(err)
		}
		if records, _, err := oldest(tx, 10); err != nil || len(records) != want {
			t.Errorf("%d over: %d records, %v", over, len(records), err)
		}
		_ = tx.Rollback()
	}
}
