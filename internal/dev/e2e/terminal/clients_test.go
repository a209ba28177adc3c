// Package terminal_test drives a real hub and real terminals from outside.
package terminal_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const kitchenPath = "/mcp/client.terminal/kitchen"

func TestMain(m *testing.M) { rig.Main(m) }

// kitchen starts a hub with one terminal, and connects a client that may use it.
func kitchen(t *testing.T, options ...rig.Option) (*rig.Hub, *rig.Terminal, *rig.Client) {
	t.Helper()
	hub := rig.StartHub(t)
	return hub, hub.AddTerminal("kitchen", options...), hub.Connect("/mcp", hub.Token("resident"))
}

func until(t *testing.T, client *rig.Client, name, members string) {
	t.Helper()
	wait.For(t, name+" to answer "+members, func() bool { return client.Call(name, nil).Has(members) })
}

type step struct {
	Name string   `json:"name"`
	Args rig.Args `json:"arguments,omitempty"`
	want string   // the whole answer, or a fault's code
}

// tour uses the ten basic tools on a terminal that is awake.
func tour() []step {
	return []step{
		{"volume_set", rig.Args{"percent": 40}, `{"ok":true,"percent":40,"muted":false}`},
		{"volume_mute", rig.Args{"muted": true}, `{"ok":true,"percent":40,"muted":true}`},
		{"volume_get", nil, `{"percent":40,"muted":true}`},
		{"volume_adjust", rig.Args{"delta": 100}, `{"ok":true,"percent":100,"muted":false}`},
		{"play_tone", rig.Args{"tone": "ack"}, `{"ok":true,"tone":"ack"}`},
		{"mic_status", nil, `{"muted":false,"deviceOk":true,"lastWakeAgoMs":null}`},
		{"set_display", rig.Args{"mode": "blank"}, `{"ok":true,"mode":"blank"}`},
		{"screen_state", nil, `{"on":false,"brightness":0}`},
		{"sleep_status", nil, `{"sleeping":false}`},
		{"sleep_enter", nil, `{"ok":true,"state":"sleeping"}`},
		{"sleep_status", nil, `{"sleeping":true}`},
		{"volume_set", rig.Args{"percent": 101}, string(tool.InvalidParams)},
	}
}

func toolNames() (names []string) {
	for _, s := range tour() {
		names = append(names, s.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// wantTools expects the tour's ten, those for voice and cards, and any declared since.
func wantTools(t *testing.T, names []string) {
	t.Helper()
	want := append(toolNames(), "speak", "stop_speaking", "listen", "wait_for_event", "show", "screen_set", "sleep_exit", "screenshot", "list_rooms")
	for _, spec := range slices.Concat(terminal.Specs(), terminal.HubSpecs()) {
		want = append(want, spec.Name)
	}
	slices.Sort(want)
	slices.Sort(names)
	if !slices.Equal(names, slices.Compact(want)) {
		t.Errorf("the tools are %v, want %v", names, want)
	}
}

// eachRoute runs a tour of one terminal by each path, over HTTP and through stdio.
func eachRoute(t *testing.T, run func(hub *rig.Hub, token, path string, stdio bool)) {
	hub, term, client := kitchen(t)
	token := hub.Token("grace")
	for _, path := range []string{"/mcp", kitchenPath} {
		for _, stdio := range []bool{false, true} {
			t.Logf("%s, stdio: %v", path, stdio)
			until(t, client, "mic_status", `{"deviceOk":true}`)
			run(hub, token, path, stdio)
			term.Get("sleep").Is(`{"ok":true,"sleeping":true}`)
			term.Post("sleep", `{"action":"exit"}`).Is(`{"ok":true,"state":"awake"}`)
		}
	}
}

func TestGoSDKCallsEveryTool(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{rig.Session, rig.Stateless} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			eachRoute(t, func(hub *rig.Hub, token, path string, stdio bool) {
				transport := rig.Transport(hub.URL+path, token, nil)
				if stdio {
					transport = hub.Stdio(path, token)
				}
				client := rig.Connect(t, transport, revision, nil)
				wantTools(t, client.Names())
				for _, s := range tour() {
					if answer := client.Call(s.Name, s.Args); s.want[0] == '{' {
						answer.Is(s.want)
					} else {
						answer.Fails(tool.Code(s.want))
					}
				}
				if err := client.Close(); err != nil {
					t.Errorf("close the client: %v", err)
				}
			})
		})
	}
}

func TestTypeScriptSDKCallsEveryTool(t *testing.T) {
	t.Parallel()
	calls, _ := json.Marshal(tour())
	eachRoute(t, func(hub *rig.Hub, token, path string, stdio bool) {
		node := rig.Command(t, []string{"COMSTAR_TOKEN=" + token}, "node", filepath.Join(rig.NodeDir(t), "call.mjs"), string(calls), hub.URL+path)
		if stdio {
			node.Args = append(node.Args, rig.Binary(t, rig.HubProgram))
		}
		var stderr strings.Builder
		node.Stderr = &stderr
		out, err := node.Output()
		var got struct {
			Tools   []string
			Results []tool.Parts
		}
		if err != nil || stderr.Len() > 0 || json.Unmarshal(out, &got) != nil || len(got.Results) != len(tour()) {
			t.Fatalf("node: %v\n%s%s", err, out, &stderr)
		}
		wantTools(t, got.Tools)
		for i, s := range tour() {
			answer := string(got.Results[i].Structured)
			if fault := got.Results[i].Fault(); fault != nil {
				answer = string(fault.Code)
			}
			if canonical(answer) != canonical(s.want) {
				t.Errorf("%s answered %s, want %s", s.Name, answer, s.want)
			}
		}
	})
}

func canonical(text string) string {
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	return fmt.Sprintf("%#v", value)
}

func TestOlderRevisionsAreServed(t *testing.T) {
	t.Parallel()
	hub, _, _ := kitchen(t)
	token := hub.Token("grace")
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18"} {
		rig.Connect(t, rig.Transport(hub.URL+"/mcp", token, nil), revision, nil).Call("sleep_status", nil).Is(`{"sleeping":false}`)
	}
}

func TestBadArgumentsAreNamedAndNothingRuns(t *testing.T) {
	t.Parallel()
	_, _, client := kitchen(t)
	client.Call("volume_set", rig.Args{"percent": 30}).OK()
	for _, s := range []step{
		{"volume_set", nil, "percent is required"},
		{"volume_set", rig.Args{"percent": -1}, "percent takes a whole number from 0 to 100"},
		{"volume_set", rig.Args{"percent": 1.5}, "whole number"},
		{"volume_set", rig.Args{"percent": "loud"}, "whole number"},
		{"volume_set", rig.Args{"percent": 5, "speaker": "left"}, "speaker"},
		{"volume_set", rig.Args{"percent": 5, "room": 7}, "room takes"},
		{"volume_adjust", rig.Args{"delta": 101}, "-100 to 100"},
		{"volume_mute", rig.Args{"muted": "yes"}, "true or false"},
		{"play_tone", rig.Args{"tone": "siren"}, "ack, error, attention"},
		{"set_display", rig.Args{"mode": "video"}, "avatar, clock, blank"},
	} {
		if fault := client.Call(s.Name, s.Args).Fails(tool.InvalidParams); !strings.Contains(fault.Message, s.want) {
			t.Errorf("%s %v: %q does not say %q", s.Name, s.Args, fault.Message, s.want)
		}
	}
	client.Call("volume_get", nil).Is(`{"percent":30,"muted":false}`)
	if _, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "fly"}); err == nil || !strings.Contains(err.Error(), `no tool "fly"`) {
		t.Errorf("an unknown tool gave %v", err)
	}
}
