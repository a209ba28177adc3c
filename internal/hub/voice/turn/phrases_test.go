package turn

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/chattest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/config"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
	"comstar/internal/service/driver"
)

// withServices gives the home these real services, and no skill.
func (h *home) withServices(t *testing.T, entries string) *router.Router {
	c, err := config.Load(filepath.Join(rig.Files(t, map[string]string{"agent.yaml": "mcp: {services: [" + entries + "]}"}), "agent.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	runtime, err := service.Open(t.TempDir(), h.Log)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(runtime.Close)
	var providers []*router.Provider
	for _, s := range runtime.Apply(c.MCP.Services, driver.Env{}) {
		providers = append(providers, s.Provider())
	}
	r := h.Router.(*router.Router)
	r.Replace("test", providers...)
	r.SetPolicy(router.Policy{Agents: map[string]router.Agent{"house": {Providers: []string{"home.lights", "home.thermostat"}}}})
	h.talk.Skills = nil
	return r
}

const lightsAndHeating = `{builtin: home.lights, guest_allowed: true, backend: {type: simulated, rooms: [kitchen, living room]}},
	{builtin: home.thermostat, backend: {type: simulated, rooms: [hall]}}`

func TestEverydayWordingsReachRealServices(t *testing.T) {
	h := newHome(t, Room{User: "family"})
	h.withServices(t, lightsAndHeating)
	for _, step := range [][2]string{
		{"Would you please turn on the living room lamp?", "The living room lights are on."},
		{"are the living room lights on", "The living room lights are on."},
		{"are the lights on", "The kitchen lights are off."},
		{"Dim the kitchen to 30%.", "The kitchen lights are set to 30 percent."},
		{"brighter", "The kitchen lights are set to 55 percent."},
		{"turn off all the lights", "All the lights are off."},
		{"are the living room lights on", "The living room lights are off."},
		{"turn on the attic lights", "Sorry, I found no lights by that name."},
		{"how warm is the hall", "The thermostat reads 20 degrees, and is set to 20."},
		{"make it warmer", "The thermostat is set to 21 degrees."},
		{"make the hall warmer", "The thermostat is set to 22 degrees."},
	} {
		h.turn(step[0])
		same(t, h.said, step[1])
	}
	if log := h.log.String(); strings.Contains(log, "attic") || strings.Contains(log, "living") {
		t.Errorf("the log holds what was said:\n%s", log)
	}
}

func TestEverydayWordingsHaveTheSpeakersAccess(t *testing.T) {
	h := newHome(t, Room{})
	r := h.withServices(t, lightsAndHeating)
	h.turn("make it warmer")
	same(t, h.said, sayDenied)
	h.turn("lights on")
	same(t, h.said, "The kitchen lights are on.")
	r.SetPolicy(router.Policy{Agents: map[string]router.Agent{"house": {}}})
	h.turn("lights on")
	same(t, h.said, sayDenied)
}

func TestTheModelGetsOnlyWhatWordingsLeftUndone(t *testing.T) {
	h := newHome(t, Room{})
	h.withServices(t, lightsAndHeating)
	server := h.script(t, chattest.Says("Which?"), chattest.Says("No."))
	for _, text := range []string{"lights on", "turn on the attic lights", "what time is it", "make it warmer"} {
		h.turn(text)
	}
	var asked []string
	for _, request := range server.Requests() {
		asked = append(asked, request.Contents("user")...)
	}
	same(t, asked, "turn on the attic lights", "make it warmer")

	h = newHome(t, Room{})
	h.outcome = func(context.Context) error { return tool.Faultf(tool.Unknown, "lost") }
	h.script(t, chattest.Says("Done!"))
	h.turn("switch the lights on")
	same(t, h.said, sayUnknown)
}

func TestASkillComesFirstEvenWhenAskedPolitely(t *testing.T) {
	h := newHome(t, Room{})
	h.turn("Okay Nabu, could you turn off the hall lights, please?")
	same(t, h.said, "hall off.")
}

func TestOnlyThisRoomsTerminalLendsItsLights(t *testing.T) {
	h := newHome(t, Room{User: "family"})
	r := h.withServices(t, "")
	lend := func(room string) {
		r.Replace(room, &router.Provider{
			ID: "client.home.lights", Kind: router.TerminalHosted, Room: room, Aliases: []string{"home.lights"},
			Tools: []tool.Listing{tool.Spec{Name: "set_state"}.Listing()}, Call: h.note,
		})
	}
	lend("hall")
	h.turn("lights on")
	same(t, h.said, "Sorry, that is not set up in this house.")
	lend("kitchen")
	h.turn("lights on")
	same(t, h.said, "The kitchen lights are on.")
}

func TestNoWordIsDroppedBeforeALockOrAnAlarm(t *testing.T) {
	c, err := config.Load(filepath.Join(rig.Files(t, map[string]string{
		"agent.yaml": "mcp: {services: [{builtin: home.lights, guest_allowed: true, backend: {type: simulated}}]}",
		"skills/lights.yaml": `handler: {type: deterministic, service: home.lights, method: set_state, parameter_mapping: {room: door, state: "on"}}
phrases: ["lock the front door"]`,
	}), "agent.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	h := newHome(t, Room{})
	h.talk.Skills = c.Skills
	h.Router.(*router.Router).Replace("test", c.Skills[0].Provider(h.Router.(*router.Router)),
		&router.Provider{ID: "home.lights", GuestAllowed: true, Tools: []tool.Listing{tool.Spec{Name: "set_state"}.Listing()}, Call: h.note})
	server := h.script(t)
	for _, front := range []string{"And", "Um,", "Oh", "Nabu,", "Please"} {
		h.turn(front + " lock the front door.")
		same(t, h.said, sayAlone)
		same(t, h.done)
	}
	for _, text := range []string{"Lock the front door.", "Lock the front door, please."} {
		h.turn(text)
		same(t, h.said, "Done.")
	}
	if len(server.Requests()) > 0 {
		t.Error("the model was left to guess")
	}
}

func TestAGuestIsToldHowToGetTheLights(t *testing.T) {
	const lights, heating = "{builtin: home.lights, backend: {type: simulated}", "{builtin: home.thermostat, backend: {type: simulated}}"
	h := newHome(t, Room{})
	h.talk.Rooms, h.talk.Engines = nil, setUp(true)
	doctor := func(services string) string {
		h.withServices(t, services).Replace("terminals", &router.Provider{ID: "client.terminal", Rooms: h})
		return fmt.Sprint(health.Run(t.Context(), wait.Patience, h.GuestChecks()))
	}
	if got := doctor(lights + "}"); !strings.Contains(got, "warning whoever speaks in hall, kitchen is a guest, and may not use home.lights") ||
		!strings.Contains(got, "guest_allowed: true") {
		t.Error(got)
	}
	h.turn("lights off")
	same(t, h.said, sayNoGuests)
	if got := doctor(lights + ", guest_allowed: true}," + heating); !strings.Contains(got, "ok whoever") || strings.Contains(got, "home.lights") {
		t.Error(got)
	}
	h.turn("lights off")
	same(t, h.said, "The kitchen lights are off.")
}

func TestTheRecogniserExpectsTheRoomsWithNoConfiguration(t *testing.T) {
	if got := fmt.Sprint((&Talk{Engines: setUp(true)}).Phrases([]string{"scullery"})); !strings.Contains(got, "scullery") {
		t.Errorf("it expects %s", got)
	}
}
