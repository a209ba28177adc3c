package update_test

import (
	"strings"
	"testing"

	"comstar/internal/dev/rig"
)

func TestTheDoctorNamesAnUpdateAndNotItsTrial(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	hub.AddTerminal("kitchen")
	good := release(t, buildStandIn(t), rig.Binary(t, rig.BridgeProgram))
	says(t, hub.Run("update", "kitchen", good, "--within", "10s"), 0, "updated")
	if report := hub.Run("doctor").Stdout; !strings.Contains(report, "ago: it restarted for an update\n") {
		t.Errorf("the doctor says:\n%s", report)
	}
}
