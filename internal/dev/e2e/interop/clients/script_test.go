//go:build interop

package clients

import (
	"bytes"
	"encoding/base64"
	"image/png"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
)

// A step is a call, and what its caller must be told.
type step struct {
	tool    string
	args    rig.Args
	want    []string // parts of the answer's text
	picture bool
	except  string // a client that cannot make this call
}

// script is what every client is made to call, in order. To add a call, add a line.
var script = []step{
	{tool: "list_rooms", want: []string{`"kitchen"`, `"online":true`}},
	{tool: "volume_set", args: rig.Args{"percent": 40}, want: []string{`"percent":40`, `"muted":false`}},
	{tool: "show", args: rig.Args{"title": "Dinner", "seconds": 20}, want: []string{`"ok":true`, `"seconds":20`}},
	{tool: "play_tone", args: rig.Args{"tone": "ack"}, want: []string{`"ok":true`, `"tone":"ack"`}},
	{tool: "home_lights_set_state", args: rig.Args{"room": "kitchen", "state": "on"}, want: []string{`"success":true`}},
	{tool: "home_lights_get_state", args: rig.Args{"room": "kitchen"}, want: []string{`"state":"on"`}},
	{tool: "screenshot", want: []string{`"width":`}, picture: true},
	{tool: "volume_get", args: rig.Args{"room": "attic"}, want: []string{`"code":"INVALID_PARAMS"`, "kitchen"}},
	{tool: "feeder_feed", args: rig.Args{"grams": 20}, want: []string{`"code":"UNKNOWN"`, `"operation":`}},
	{tool: "feeder_feed", args: rig.Args{"grams": 20}, want: []string{`"code":"UNKNOWN"`, `"operation":`}}, // must not act

	{tool: "timer_set", args: rig.Args{"seconds": 3600, "name": "stew"}, want: []string{`"state":"running"`}},
	{tool: "timer_list", want: []string{`"name":"stew"`, `"seconds_left":`}},
	{tool: "timer_cancel", args: rig.Args{"name": "stew"}, want: []string{`"ok":true`, `"name":"stew"`}},
	{tool: "show", args: rig.Args{"image": photoURL, "seconds": 21}, want: []string{`"ok":true`, `"seconds":21`}},
	{tool: "media_play", args: rig.Args{"url": tuneURL}, want: []string{`"ok":true`, `"title":"Hum"`}},
	{tool: "media_pause", want: []string{`"state":"paused"`}},
	{tool: "media_status", want: []string{`"state":"paused"`, `"title":"Hum"`}},
	{tool: "media_resume", want: []string{`"ok":true`, `"title":"Hum"`}},
	{tool: "media_stop", want: []string{`"state":"stopped"`}},
	{tool: "ask", args: rig.Args{"question": "Tea?", "choices": []string{"Yes", "No"}, "timeout_ms": 100}, want: []string{`"no_answer"`}},
	{tool: "wait_for_event", args: rig.Args{"utterances": true, "timeout_ms": 0}, want: []string{`"cursor":`}},

	// Gemini CLI refuses this itself, by the schema.
	{tool: "volume_set", args: rig.Args{"percent": "41"}, want: []string{`"percent":41`}, except: "Gemini CLI"},
	// This outlasts a minute. Only the Inspector's web page heeds requestTimeout, and its command line cannot be made to wait.
	{tool: "feeder_weigh", want: []string{`"grams":35`}, except: "MCP Inspector"},
}

func (s step) arguments() rig.Args {
	if s.args == nil {
		return rig.Args{}
	}
	return s.args
}

// An answer is what a client passed on from one call.
type answer struct {
	text     string
	pictures []string // in base64
}

// check requires an answer to each step, and that the cat was fed once.
func (h *house) check(t *testing.T, answers []answer) {
	t.Helper()
	if len(answers) != len(h.steps) {
		t.Errorf("%d of %d calls were answered", len(answers), len(h.steps))
	}
	for i, got := range answers {
		call := h.steps[i]
		for _, want := range call.want {
			if !strings.Contains(got.text, want) {
				t.Errorf("%s: want %s in %.600s", call.tool, want, got.text)
			}
		}
		if call.picture && (len(got.pictures) != 1 || !isPNG(got.pictures[0])) {
			t.Errorf("%s: want one PNG, got %.40q beside %.600s", call.tool, got.pictures, got.text)
		}
	}
	if meals := h.meals.Load(); meals != 1 {
		t.Errorf("the cat was fed %d times", meals)
	}
}

// checkInstructions requires the whole of the hub's instructions in what a client passed on.
func (h *house) checkInstructions(t *testing.T, passedOn string) {
	t.Helper()
	instructions := h.Connect("/mcp", h.Token("tester")).InitializeResult().Instructions
	if !strings.Contains(instructions, "UNKNOWN") || !strings.Contains(passedOn, instructions) {
		t.Errorf("the instructions %q were not passed on", instructions)
	}
}

func isPNG(encoded string) bool {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return false
	}
	_, err = png.Decode(bytes.NewReader(data))
	return err == nil
}
