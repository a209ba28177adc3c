// Package routines_test fires routines on a real hub and terminal.
package routines_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/chattest"
	"comstar/internal/dev/must"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/config"
	"comstar/internal/hub/routine"
	"comstar/internal/platform/recognizer"
)

func TestMain(m *testing.M) { rig.Main(m) }

func example(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(rig.Root(t), "examples", name))
	must.Succeed(t, err)
	return string(text)
}

func statusOf(hub *rig.Hub, name string) routine.Status {
	var list []routine.Status
	hub.Run("routines", "--json").JSON(&list)
	return list[slices.IndexFunc(list, func(s routine.Status) bool { return s.Name == name })]
}

func reload(t *testing.T, hub *rig.Hub, file, text string) {
	must.Succeed(t, os.WriteFile(file, []byte(text), 0o600))
	hub.Run("reload").OK()
}

// soon leaves a busy machine time to reload.
func soon(zone *time.Location) string {
	return time.Now().Add(4 * time.Second).In(zone).Format(time.TimeOnly)
}

func TestTheExamplesBriefAndGreetAloud(t *testing.T) {
	t.Parallel()
	_, err := config.Load(filepath.Join(rig.Root(t), "examples", "agent.yaml"))
	must.Succeed(t, err)
	_, routines, _ := strings.Cut(example(t, "agent.yaml"), "\nroutines:")
	routines, _, _ = strings.Cut(routines, "\n\n")
	chat := chattest.Start(t, chattest.Says("Good morning."), chattest.Says("Welcome home."))
	camera, faces := cameratest.MJPEG(t), recognizertest.New(t, recognizertest.CodeProject)
	agent := fmt.Sprintf("overlay: o\nvoice: {chat: {url: %q}, rooms: {kitchen: {agent: voice_responder}}}\nroutines:%s", chat.URL, routines)
	dir := rig.Files(t, map[string]string{
		"agent.yaml":                       strings.Replace(agent, "days: weekdays", "days: daily", 1),
		"o/agent_providers/greeter.yaml":   example(t, "overlay/agent_providers/greeter.yaml"),
		"o/agent_providers/responder.yaml": example(t, "overlay/agent_providers/voice_responder.yaml"),
		"bridge.yaml":                      fmt.Sprintf("time_zone: Asia/Kathmandu\nvision: {camera: %q, url: %q}", camera.URL, faces.URL),
	})
	file, pulse := filepath.Join(dir, "agent.yaml"), pulsetest.Start(t)
	hub := rig.StartHub(t, rig.Flags("--config", file))
	hub.AddTerminal("kitchen", rig.Env(pulse.Env()...), rig.Flags("--audio", "pulse", "--config", filepath.Join(dir, "bridge.yaml")))
	wait.For(t, "the room's zone", func() bool { return statusOf(hub, "morning_briefing").Next.Format("15:04 -07:00") == "07:30 +05:45" })

	room := pulse.Record(t)
	at := soon(time.FixedZone("", (5*60+45)*60))
	reload(t, hub, file, strings.NewReplacer("07:30", at, "days: weekdays", "days: daily").Replace(agent))
	hub.WaitLog(`msg=routine name=morning_briefing user=ada room=kitchen by=time outcome=ok`)
	wait.For(t, "the briefing's sound", func() bool { return pulsetest.Peak(room.Samples()) > 0.05 })

	room = pulse.Record(t)
	faces.See(recognizer.Face{UserID: "sam", Confidence: 0.9}, recognizer.Face{UserID: "unknown"})
	hub.WaitLog(`msg=routine name=greeting user=guest room=kitchen by=person_arrived outcome=ok`)
	wait.For(t, "the greeting's sound", func() bool { return pulsetest.Peak(room.Samples()) > 0.05 })

	asked := chat.Requests()
	if len(asked) != 2 {
		t.Fatalf("the model was asked %d times", len(asked))
	}
	if briefing := asked[0]; !strings.HasPrefix(briefing.Contents("user")[0], "Wish ada") || !slices.Contains(briefing.Names(), "show") ||
		!strings.Contains(briefing.Contents("system")[0], "Asia/Kathmandu") {
		t.Errorf("the briefing asked %s", briefing.Body)
	}
	if greeting := asked[1]; greeting.Contents("user")[0] != "sam has just come into the kitchen." || len(greeting.Tools) > 0 ||
		!strings.HasPrefix(greeting.Contents("system")[0], "Welcome the resident") {
		t.Errorf("the greeting asked %s", greeting.Body)
	}
}

// feeder is a device that counts its meals, and a configuration with it.
func feeder(t *testing.T, serve func()) (agent string, meals *atomic.Int32) {
	meals = &atomic.Int32{}
	device := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			meals.Add(1)
			serve()
		}
		_, _ = w.Write([]byte("{}"))
	}))
	t.Cleanup(device.Close)
	dir := rig.Files(t, map[string]string{"feeder.yaml": "{name: feeder, methods: [{name: feed, input: {grams: {type: int}}}]}"})
	return fmt.Sprintf("mcp: {services: [{path: %q, backend: {type: http, url: %q}}]}\n", filepath.Join(dir, "feeder.yaml"), device.URL), meals
}

func TestAKillAmidAFiringDoesNotRepeatItNorDoesAnOlderRecord(t *testing.T) {
	t.Parallel()
	killed := make(chan struct{})
	agent, meals := feeder(t, func() {
		select {
		case <-killed:
		case <-t.Context().Done():
		}
	})
	file, data := filepath.Join(rig.Files(t, map[string]string{"agent.yaml": agent}), "agent.yaml"), rig.Files(t, nil)
	hub := rig.StartHub(t, rig.Flags("--config", file), rig.Env("COMSTAR_DATA="+data, "TZ=UTC"))
	reload(t, hub, file, agent+"routines: {cat: {at: "+soon(time.UTC)+", user: ada, tool: feeder_feed, arguments: {grams: 40}}}")
	record := filepath.Join(data, routine.FileName)
	older, err := os.ReadFile(record)
	must.Succeed(t, err)
	wait.For(t, "the meal", func() bool { return meals.Load() == 1 })
	hub.Kill()
	close(killed)

	hub.Start()
	if table := hub.Run("routines").OK(); !strings.Contains(table, "UNKNOWN: the hub stopped while it ran") {
		t.Errorf("the routines are:\n%s", table)
	}
	hub.Stop()
	must.Succeed(t, os.WriteFile(record, older, 0o600))
	hub.Start()
	hub.WaitLog(`msg=call user=ada token=routine:cat provider=feeder tool=feed .*outcome=UNKNOWN`)
	if meals.Load() != 1 {
		t.Errorf("the cat had %d meals", meals.Load())
	}
}

func TestAnEventRunsASkillWithItsUsersAccess(t *testing.T) {
	t.Parallel()
	dir := rig.Files(t, map[string]string{
		"skills/lights_control.yaml": example(t, "skills/lights_control.yaml"),
		"agent.yaml": `mcp: {services: [{builtin: home.lights, backend: {type: simulated}}]}
routines:
  lamp: {on: online, room: Back Hall, user: ada, skill: lights_control, arguments: {action: on}}
  hello: {on: online, room: Back Hall, user: ada, tool: show, arguments: {text: "This is the {room}."}}
  prank: {on: online, room: Back Hall, user: guest, skill: lights_control, arguments: {action: off}}
`,
	})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))
	hub.AddTerminal("Back Hall")
	for _, outcome := range []string{"lamp .*outcome=ok", "hello .*outcome=ok", "prank .*outcome=PERMISSION_DENIED"} {
		wait.For(t, outcome, func() bool { return regexp.MustCompile("msg=routine name=" + outcome).MatchString(hub.Log()) })
	}
	hub.Run("routines", "run", "prank").Fails(1, "this routine may not use lights_control")
	hub.Run("routines", "run", "lmap").Fails(1, "there is no routine")
	if state := hub.Run("call", "home_lights_get_state", "room=back_hall").OK(); !strings.Contains(state, `"on"`) {
		t.Errorf("the light is %s", state)
	}
	if found := hub.Run("doctor").Stdout; !regexp.MustCompile(`routine prank .*PERMISSION_DENIED`).MatchString(found) {
		t.Errorf("doctor says:\n%s", found)
	}
}

func TestOnAFullDiskNothingFiresUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	disk := rig.SmallDisk(t, 4<<20)
	if disk == nil {
		return
	}
	agent, meals := feeder(t, func() {})
	dir := rig.Files(t, map[string]string{"agent.yaml": agent + "routines: {cat: {on: button, room: hall, user: ada, tool: feeder_feed}}"})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")), rig.Env("COMSTAR_DATA="+disk.Dir))
	disk.Fill()
	hub.Run("routines", "run", "cat").Fails(1, "could not be recorded")
	disk.Free()
	hub.Run("routines", "run", "cat").OK()
	if firings := statusOf(hub, "cat").Firings; meals.Load() != 1 || len(firings) != 1 {
		t.Errorf("the cat had %d meals, by %v", meals.Load(), firings)
	}
}
