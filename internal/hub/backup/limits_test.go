package backup

import (
	"testing"

	"comstar/internal/dev/must"
)

func TestABackupAtAndOverItsLimits(t *testing.T) {
	var many, large budget
	for i := range 10_001 {
		if err := many.spend(0); (err != nil) != (i == 10_000) {
			t.Fatalf("file %d: %v", i+1, err)
		}
	}
	must.Succeed(t, large.spend(4<<30-1))
	must.Succeed(t, large.spend(1))
	if large.spend(1) == nil {
		t.Error("took a byte over 4 GiB")
	}
}
