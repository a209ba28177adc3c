package update

import (
	"strings"
	"testing"
	"time"

	"comstar/internal/protocol/terminal"
)

func TestAnUpdateAtAndOverItsSize(t *testing.T) {
	r := &Receiver{folder: folder(t.TempDir()), id: "a", received: 128<<20 - 1}
	for over := range 2 {
		got, _ := r.Step(t.Context(), terminal.UpdateStep{ID: "a", Offset: r.received, Piece: []byte{0}})
		if (got.Outcome == terminal.Refused) != (over == 1) {
			t.Errorf("%d over: %+v", over, got)
		}
	}
}

// No file has arrived, so a trial of a good length gets only as far as the checksum.
func TestATrialAtAndOverItsLength(t *testing.T) {
	for within, want := range map[time.Duration]string{30 * time.Minute: "damaged", 30*time.Minute + 1: "a trial lasts"} {
		r := &Receiver{folder: folder(t.TempDir()), id: "a"}
		got, _ := r.Step(t.Context(), terminal.UpdateStep{ID: "a", Try: &terminal.UpdateTrial{SHA256: "00", Within: within}})
		if !strings.Contains(got.Why, want) {
			t.Errorf("%s: %+v", within, got)
		}
	}
}
