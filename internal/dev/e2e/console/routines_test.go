package console

import (
	"testing"

	"comstar/internal/dev/rig"
)

func TestRoutinesAreListedAndCanBeTried(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t, configured(t, map[string]string{"agent.yaml": `routines:
  bins: {at: 19:00, days: [tue, fri], room: kitchen, user: ada, tool: show, arguments: {text: The bins go out tonight.}}
  doorbell: {on: button, only: "<b>bell</b>", room: kitchen, user: guest, tool: play_tone}
`}))
	hub.AddTerminal("kitchen")
	b := openBrowser(t)
	b.open(hub.Run("console").OK())
	b.open(hub.URL + "/console/routines")
	b.see("#routine-bins", "at 19:00 on Tue, Fri")
	b.see("#routine-doorbell", "<b>bell</b>")
	b.see("#routine-doorbell .failed", "it may not use play_tone")
	b.press("#routine-bins button")
	b.see("#routine-bins .pill.ok", "ok")
	b.press("#routine-doorbell button")
	b.see("#routine-doorbell .pill.failed", "PERMISSION_DENIED")
	b.look("routines")
}
