package update

import (
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/protocol/terminal"
)

func TestAnUpdateAtAndOverItsSize(t *testing.T) {
	r := newReceiver(t)
	r.image = Image(rig.Files(t, map[string]string{versionFile: "1"}))
	offer := offerOf(t, nil)
	for system, limit := range map[bool]int64{false: 128 << 20, true: 512 << 20} {
		for over := range int64(2) {
			offer.System, offer.Size = system, limit+over
			if got := r.last(t, step{ID: "a", Offer: offer}); strings.Contains(got.Why, "over the limit") != (over == 1) {
				t.Errorf("%d over %d: %+v", over, limit, got)
			}
		}
	}
}

func TestATrialAtAndOverItsLength(t *testing.T) {
	content := program(t, 64)
	for within, want := range map[time.Duration]terminal.UpdateOutcome{30 * time.Minute: terminal.OnTrial, 30*time.Minute + 1: terminal.Refused} {
		steps := whole(offerOf(t, content), content)
		steps[2].Try = &terminal.UpdateTrial{Within: within}
		if got := newReceiver(t).last(t, steps...); got.Outcome != want {
			t.Errorf("%s: %+v", within, got)
		}
	}
}
