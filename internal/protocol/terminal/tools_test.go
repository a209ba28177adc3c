package terminal

import (
	"testing"

	"comstar/internal/protocol/tool"
)

// fakeRoom holds what the tests need of a Room. Its other methods panic.
type fakeRoom struct {
	Room
	asleep bool
	level  Level
}

func (r *fakeRoom) Asleep() bool           { return r.asleep }
func (r *fakeRoom) SetAsleep(asleep bool)  { r.asleep = asleep }
func (r *fakeRoom) Volume() (Level, error) { return r.level, nil }

func (r *fakeRoom) ChangeVolume(change func(Level) Level) (Level, error) {
	r.level = change(r.level)
	return r.level, nil
}

// The steps share one room. A new tool adds its own.
func TestTools(t *testing.T) {
	tools := Tools(&fakeRoom{})
	for _, step := range []struct{ tool, arguments, want string }{
		{"sleep_enter", ``, `{"ok":true,"state":"sleeping"}`},
		{"sleep_status", ``, `{"sleeping":true}`},
		{"volume_set", `{"percent":40}`, `{"ok":true,"percent":40,"muted":false}`},
		{"volume_set", `{"percent":101}`, `percent takes a whole number from 0 to 100`},
		{"volume_mute", `{"muted":true}`, `{"ok":true,"percent":40,"muted":true}`},
		{"volume_adjust", `{"delta":-5}`, `{"ok":true,"percent":35,"muted":false}`},
		{"volume_get", ``, `{"percent":35,"muted":false}`},
		{"set_display", `{}`, `mode is required: it takes one of avatar, clock, blank`},
	} {
		result, err := tools.Call(t.Context(), tool.Call{Tool: step.tool, Arguments: []byte(step.arguments)})
		got := string(result.Parts().Structured)
		if err != nil {
			got = err.Error()
		}
		if got != step.want {
			t.Errorf("%s %s = %s, want %s", step.tool, step.arguments, got, step.want)
		}
	}
}
