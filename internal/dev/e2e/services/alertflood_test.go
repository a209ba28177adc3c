package services

import (
	"fmt"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestUnclearedAlertsKeepNoNewOneFromSounding(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t, rig.Flags("--config", writeConfig(t, onTerminals)))
	term := hub.AddTerminal("hall")
	client := hub.Connect("/mcp", hub.Token("resident"))
	for i := range 16 {
		client.Call("iot_alert_trigger", rig.Args{"message": "A door is open", "id": fmt.Sprint("door", i)}).OK()
	}
	client.Call("iot_alert_trigger", rig.Args{"message": "Fire"}).OK()
	wait.For(t, "the fire alert to show first", func() bool { return strings.HasPrefix(shown(term), "Fire") })
	hub.WaitLog("dropped.*door0")
}
