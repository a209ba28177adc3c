package hadiscovery

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"comstar/internal/platform/broker"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

func TestPayloads(t *testing.T) {
	for text, want := range map[string]string{
		"volume 0": `volume_set{"percent":0}`, "volume 100.0": `volume_set{"percent":100}`, "volume 39.6\n": `volume_set{"percent":40}`,
		"mute ON": `volume_mute{"muted":true}`, "mute OFF": `volume_mute{"muted":false}`,
		"sleep ON": "sleep_enter{}", "sleep OFF": "sleep_exit{}", "display blank": `set_display{"mode":"blank"}`,
		"volume " + strings.Repeat("0", maxPayload): `volume_set{"percent":0}`, "volume " + strings.Repeat("0", maxPayload+1): "",
		"volume -1": "", "volume 101": "", "volume NaN": "", "volume 4,5": "", "mute yes": "", "sleep 1": "", "display card": "", "online ON": "",
	} {
		control, payload, _ := strings.Cut(text, " ")
		if call, err := callFor(control, []byte(payload)); call.Tool+string(call.Arguments) != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %s%s and %v, want %q", text, call.Tool, call.Arguments, err, want)
		}
	}
}

func FuzzAnAcceptedCommandFitsItsTool(f *testing.F) {
	for control, payload := range map[string]string{volumeKey: "1e2", muteKey: on, displayKey: "clock", sleepKey: off} {
		f.Add(control, []byte(payload))
	}
	specs := terminal.Specs()
	f.Fuzz(func(t *testing.T, control string, payload []byte) {
		call, err := callFor(control, payload)
		if err != nil {
			return
		}
		spec := specs[slices.IndexFunc(specs, func(s tool.Spec) bool { return s.Name == call.Tool })]
		if _, err := spec.Input.Check(call.Arguments); err != nil {
			t.Fatal(err)
		}
	})
}

func TestRoomIDsAreLegalAndDistinct(t *testing.T) {
	legal := regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	key := rapid.OneOf(rapid.StringMatching(`[üfc_]{1,3}`), rapid.StringMatching(`[\pL\pN][\pL\pM\pN_]{0,39}`), rapid.Just(strings.Repeat("𠮷", 40)))
	longest := topicsOf(strings.Repeat("a", 200), make([]byte, 32))
	rapid.Check(t, func(t *rapid.T) {
		a, b := key.Draw(t, "a"), key.Draw(t, "b")
		id := roomID(a)
		if !legal.MatchString(id) || len(id) > maxID || broker.CheckTopic(longest.config(id)) != nil || (id == roomID(b)) != (a == b) {
			t.Fatalf("%q is %s, and %q is %s", a, id, b, roomID(b))
		}
	})
}
