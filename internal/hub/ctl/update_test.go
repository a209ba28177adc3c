package ctl

import (
	"strings"
	"testing"

	"comstar/internal/hub/fleet"
	"comstar/internal/protocol/terminal"
)

// Each room is named for what it answers.
func TestOneRoomTriesAnUpdateBeforeTheRest(t *testing.T) {
	for answers, want := range map[string]string{
		"updated,rolled back,updated":           "updated,rolled back,updated",
		"rolled back,updated,updated":           "rolled back,not sent,not sent",
		"offline,refused,unknown,updated":       "offline,refused,unknown,not sent",
		"staged,refused,updated,unknown,staged": "staged,refused,updated,unknown,staged",
	} {
		var rooms []fleet.Status
		for answer := range strings.SplitSeq(answers, ",") {
			rooms = append(rooms, fleet.Status{Room: answer})
		}
		var got []string
		for _, o := range oneAndThenTheRest(rooms, func(room fleet.Status) terminal.UpdateStatus {
			return terminal.UpdateStatus{Outcome: terminal.UpdateOutcome(room.Room)}
		}) {
			got = append(got, string(o.Outcome))
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%s gives %q, want %s", answers, got, want)
		}
	}
}
