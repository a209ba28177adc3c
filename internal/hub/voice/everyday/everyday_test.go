package everyday

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
)

// A house stands in for the services. It holds each call to the real method's arguments, and notes the changes.
type house struct {
	t       testing.TB
	states  map[string]map[string]string // by service and room key
	outcome func() (tool.Result, error)  // of a change
	calls   int
	changes []string
}

func newHouse(t testing.TB) *house {
	lights := map[string]string{"kitchen": `{"state":"on","brightness":50}`, "hall": `{"state":"on"}`, "all": `{"state":"on"}`}
	const dark = "living_room office office_lamp desk_lamp fairy_lights kitchen_counter_lights front_door bedroom_2 sun_porch upstairs"
	for room := range strings.FieldsSeq(dark) {
		lights[room] = `{"state":"off"}`
	}
	return &house{
		t:       t,
		outcome: func() (tool.Result, error) { return tool.Success(tool.Values{"success": true}), nil },
		states: map[string]map[string]string{
			"home.lights":     lights,
			"home.thermostat": {"": `{"temperature":19.44,"target":20,"mode":"heat"}`, "bedroom": `{"temperature":66,"target":68}`},
			terminal.ID:       {"": `{"percent":60}`},
		},
	}
}

var inputs = func() map[string]tool.Fields {
	all := map[string]tool.Fields{}
	for _, spec := range append(terminal.Specs(), terminal.MediaPlay) {
		all[terminal.ID+" "+spec.Name] = spec.Input
	}
	for _, name := range []string{"home.lights", "home.thermostat"} {
		for _, method := range service.Parse(name, service.Builtin(name), &yamlfile.Report{}).Methods {
			all[name+" "+method.Name] = method.Input
		}
	}
	return all
}()

func (h *house) call(_ context.Context, name, method string, arguments tool.Values) (tool.Result, error) {
	h.calls++
	change := name + " " + method
	input, exists := inputs[change]
	data, _ := json.Marshal(arguments)
	if _, err := input.Check(data); err != nil || !exists {
		h.t.Fatalf("%s %s is no call of the lights, the thermostat or the terminal: %v", change, data, err)
	}
	room, _ := arguments["room"].(string)
	state, known := h.states[name][caller.RoomKey(room)]
	switch {
	case h.states[name] == nil:
		return nil, ErrNoService
	case !known:
		return nil, tool.Faultf(tool.InvalidParams, "there is no room %q", room)
	case method == "media_status":
		return tool.Success(terminal.Media{State: terminal.MediaPlaying, Title: "Miles Davis - So What"}), nil
	case strings.Contains(method, "get"), method == "timer_list":
		return tool.Success(json.RawMessage(state)), nil
	}
	for _, key := range slices.Sorted(maps.Keys(arguments)) {
		change += fmt.Sprintf(" %s=%v", key, arguments[key])
	}
	h.changes = append(h.changes, change)
	return h.outcome()
}

func (h *house) setting() Setting {
	now := time.Date(2027, time.June, 22, 15, 5, 0, 0, time.FixedZone("", 9*3600))
	return Setting{Here: "kitchen", Rooms: []string{"sun_porch"}, Now: now, Stations: []string{"Radio 4", "Jazz FM", "The Current"}, Call: h.call}
}

// hear gives the reply or the error, which is empty if the text was not understood.
func (h *house) hear(text string) string {
	request, understood := Understand(text, h.setting())
	if !understood {
		return ""
	}
	reply, err := request.Do(context.Background())
	if err != nil {
		return err.Error()
	}
	return reply
}

type utterance struct{ text, label string }

func utterances(t testing.TB) (all []utterance) {
	data, err := os.ReadFile("testdata/utterances.txt")
	if err != nil {
		t.Fatal(err)
	}
	var label string
	for line := range strings.Lines(string(data)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '=' || line[0] == '>':
			label = line
		default:
			all = append(all, utterance{line, label})
		}
	}
	return all
}

func TestUtterances(t *testing.T) {
	for _, u := range utterances(t) {
		h := newHouse(t)
		reply := h.hear(u.text)
		got := "> " + reply
		switch {
		case h.changes != nil:
			got = "= " + strings.Join(h.changes, ", ")
		case reply == "" && h.calls == 0:
			got = "= nothing"
		}
		if got != u.label {
			t.Errorf("%q\n got %s\nwant %s", u.text, got, u.label)
		}
	}
}

func TestNoRequestActsOnceNegatedOrPutOff(t *testing.T) {
	frames := []string{"don't %s", "why did you %s", "%s in ten minutes", "%s at seven", "%s at 7 pm", "%s if it rains", "%s tonight"}
	random := rand.New(rand.NewPCG(1, 7))
	for _, u := range utterances(t) {
		h, text := newHouse(t), fmt.Sprintf(frames[random.IntN(len(frames))], u.text)
		if h.hear(text); h.changes != nil {
			t.Errorf("%q did %s", text, h.changes)
		}
	}
}

func TestRepliesSayWhatHappened(t *testing.T) {
	thermostat := func(state string) func(*house) {
		return func(h *house) { h.states["home.thermostat"]["kitchen"] = state }
	}
	ends := func(result tool.Result, err error) func(*house) {
		return func(h *house) { h.outcome = func() (tool.Result, error) { return result, err } }
	}
	asItIs := func(*house) {}
	for _, c := range []struct {
		text    string
		prepare func(*house)
		reply   string
		changes int
	}{
		{"turn on the living room lamp", asItIs, "The living room lights are on.", 1},
		{"turn on the desk lamp", asItIs, "The desk lamp is on.", 1},
		{"dim the fairy lights to half", asItIs, "The fairy lights are set to 50 percent.", 1},
		{"lights on", ends(tool.Success(tool.Values{"success": false}), nil), "That did not work, or only in part.", 1},
		{"turn on the office lamp", ends(nil, tool.Faultf(tool.Timeout, "late")), "late", 1},
		{"lights on", func(h *house) { delete(h.states, "home.lights") }, "Sorry, that is not set up in this house.", 0},
		{"lights on", func(h *house) { clear(h.states["home.lights"]) }, "Sorry, I found no lights in here. Ask again with the name of a room.", 0},
		{"make it warmer", func(h *house) { clear(h.states["home.thermostat"]) },
			"Sorry, I found no thermostat for this room. Ask again with the name of a room.", 0},
		{"make it warmer", thermostat(`{"target":17.1,"mode":"off"}`), "The thermostat is set to 18.1 degrees. It is switched off, though.", 1},
		{"make it warmer", thermostat(`{"target":31}`), "The thermostat is set to 32 degrees.", 1},
		{"make it warmer", thermostat(`{"target":32}`), "Sorry, I only set the thermostat from 5 to 32 degrees.", 0},
		{"make it 21 degrees", thermostat(`{"target":68}`), "Sorry, I only set the thermostat from 41 to 90 degrees.", 0},
		{"make it warmer", thermostat(`{"temperature":20}`), "Sorry, the thermostat has no single target to change.", 0},
		{"make it warmer", ends(nil, tool.Faultf(tool.InvalidParams, "no")), "Sorry, the thermostat does not take 21 degrees.", 1},
		{"turn the heating off", thermostat(`{"mode":"cool"}`), "The heating is not on.", 0},
		{"turn the heating on", thermostat(`{"mode":"auto"}`), "The thermostat is already on automatic.", 0},
	} {
		h := newHouse(t)
		c.prepare(h)
		if reply := h.hear(c.text); reply != c.reply || len(h.changes) != c.changes {
			t.Errorf("%q did %q and said %q, want %d changes and %q", c.text, h.changes, reply, c.changes, c.reply)
		}
	}
}

func TestWhatIsLikelyIsUnderstood(t *testing.T) {
	setting, random := newHouse(t).setting(), rand.New(rand.NewPCG(1, 7))
	for _, phrase := range Likely(setting.Rooms) {
		for range 20 {
			var words []string
			for _, place := range phrase {
				words = append(words, place[random.IntN(len(place))])
			}
			if _, ok := Understand(strings.Join(words, " "), setting); !ok {
				t.Errorf("%q is not understood", words)
			}
		}
	}
}

func FuzzARequestMakesAtMostOneValidChange(f *testing.F) {
	f.Add("Okay Nabu, dim the sun porch lights by 12.5%, please")
	f.Add("set the bedroom thermostat to twenty and a half °C")
	f.Add("set a pasta timer for 1.5 hours and 10 secs")
	f.Add("wake me at quarter to 7am tomorrow")
	f.Add(strings.Repeat("turn on the ", 1000))
	f.Fuzz(func(t *testing.T, text string) {
		h := newHouse(t)
		request, understood := Understand(text, h.setting())
		if !understood {
			return
		}
		reply, err := request.Do(t.Context())
		_, refused := errors.AsType[Refusal](err)
		if len(h.changes) > 1 || (refused && h.changes != nil) || (!refused && reply == "") {
			t.Errorf("%q did %q, and gave %q, %v", text, h.changes, reply, err)
		}
	})
}

func BenchmarkUnderstand(b *testing.B) {
	setting := newHouse(b).setting()
	for b.Loop() {
		Understand("Could you turn off the living room lights in ten minutes, please?", setting)
	}
}

func BenchmarkLikely(b *testing.B) {
	for b.Loop() {
		Likely([]string{"kitchen"})
	}
}
