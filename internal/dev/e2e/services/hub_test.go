package services

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
	"comstar/internal/service/journal"
)

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	device := newFeeder(t)
	hub := rig.StartHub(t, device.config)
	client := hub.Connect("/mcp", hub.Token("resident"))
	setFull := func(full bool) { // the kernel then fails the hub's every write to a file
		var limit unix.Rlimit
		err := unix.Prlimit(hub.PID(), unix.RLIMIT_FSIZE, nil, &limit)
		if limit.Cur = limit.Max; full {
			limit.Cur = 0
		}
		if err != nil || unix.Prlimit(hub.PID(), unix.RLIMIT_FSIZE, &limit, nil) != nil {
			t.Fatal("cannot limit the hub's files", err)
		}
	}

	setFull(true)
	if fault := client.Call("feeder_feed", portion("a")).Fails(tool.Unavailable); !strings.Contains(fault.Message, "journal") {
		t.Errorf("got %+v", fault)
	}
	device.want(0)

	// The disk fills between intent and outcome.
	setFull(false)
	answered := client.Go("feeder_feed", portion("a"))
	device.await(1)
	setFull(true)
	device.answer()
	answered().OK()
	client.Call("feeder_feed", portion("a")).OK().Is(`{"total":1}`)
	setFull(false)
	wait.For(t, "the outcome to be written", func() bool {
		var ops []journal.Operation
		hub.Run("operations", "--json").JSON(&ops)
		return len(ops) == 1 && ops[0].State == journal.Committed
	})
	device.want(1)
}

func TestASkillHasItsServicesAccess(t *testing.T) {
	t.Parallel()
	const skill, skillFile = "skill_lights_control", "skills/lights_control.yaml"
	on := rig.Args{"room": "den", "action": "on"}
	hub := rig.StartHub(t, configure(t, "{path: services/home_lights.yaml}", "services/home_lights.yaml", skillFile))
	guest := hub.Token("visitor", "--guest")
	hub.Connect("/mcp", guest).Call(skill, on).Fails(tool.PermissionDenied)
	if fault := hub.Connect("/mcp", hub.Token("resident")).Call(skill, on).Fails(tool.Unavailable); !strings.Contains(fault.Hint, "backend") {
		t.Errorf("with no backend: %+v", fault)
	}
	var catalogue []service.Status
	if hub.Run("services", "--json").JSON(&catalogue); len(catalogue) != 1 || catalogue[0].Healthy {
		t.Errorf("the catalogue is %+v", catalogue)
	}

	hub.Restart(configure(t, "{builtin: home.lights, guest_allowed: true, backend: {type: simulated}}", skillFile))
	client := hub.Connect("/mcp", guest)
	want := func(state string) {
		t.Helper()
		if got := client.Call("home_lights_get_state", rig.Args{"room": "den"}).OK(); !got.Has(`{"state":"` + state + `"}`) {
			t.Errorf("the lights are %s, want %s", got.Body, state)
		}
	}
	client.Call(skill, on).OK().Is(`{"success":true}`)
	want("on")
	hub.Run("skill", "run", "lights_control", "room=den", "action=off").OK()
	want("off")
}
