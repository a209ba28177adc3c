package once

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/mailtest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

// queue leaves one call at the device and five waiting behind it.
func (h *home) queue(d *device, token, name string) (calls []*rig.RawCall, release func()) {
	release = d.hold()
	for i := range 6 {
		calls = append(calls, h.Send("/mcp", token, name, rig.Args{"text": fmt.Sprint(i)}))
	}
	d.await(1)
	if h.term != nil {
		wait.For(h.t, "the orders to be sent", func() bool { return len(h.operations()) == len(calls) })
	}
	return calls, release
}

// drained requires that only the call at the device was done.
func (h *home) drained(d *device, name string, release func()) {
	h.t.Helper()
	if h.term != nil {
		wait.For(h.t, "the queue to empty", func() bool {
			return len(slices.DeleteFunc(h.operations(), func(op journal.Operation) bool { return op.State == journal.Failed })) == 1
		})
	}
	release()
	succeeds(h.t, h.call("/mcp", name, letter)) // behind whatever still waited
	d.want(2)
}

func TestARevokedTokensQueuedCallsDoNotStart(t *testing.T) {
	t.Parallel()
	const feed = "kitchen_feeder_feed"
	d := newDevice(t)
	h := start(t, d.feeder("concurrency: 1"), feed)
	_, release := h.queue(d, h.Token("tenant"), feed)
	h.revoke("tenant")
	h.drained(d, feed, release)
}

func TestAnExpiredTokensQueuedCallsDoNotStart(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	h := start(t, d.feeder("concurrency: 1"), "feeder_feed")
	_, release := h.queue(d, h.Token("tenant", "--expires", "5s"), "feeder_feed")
	h.WaitLog("a token expired")
	h.drained(d, "feeder_feed", release)
}

func TestAReloadTakesQueuedCallsFromAGuest(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	h := start(t, d.feeder("concurrency: 1, guest_allowed: true"), "feeder_feed")
	calls, release := h.queue(d, h.Token("visitor", "--guest"), "feeder_feed")
	if err := os.WriteFile(h.config, []byte(d.feeder("concurrency: 1")["agent.yaml"]), 0o600); err != nil {
		t.Fatal(err)
	}
	h.Run("reload").OK()
	for _, call := range calls {
		if result, _, err := call.Answer(wait.Patience); err != nil || !result.IsError {
			t.Fatalf("got %s, %v", text(result), err)
		}
	}
	h.drained(d, "feeder_feed", release)
}

func TestATokenKeepsToItsRooms(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	backend := fmt.Sprintf("backend: {type: http, url: %q}", d.url)
	files := map[string]string{
		"agent.yaml": fmt.Sprintf("overlay: .\nmcp: {services: [{builtin: home.lights, %s}, {builtin: home.thermostat, %[1]s}, "+
			"{builtin: home.security, %[1]s}, {path: blind.yaml, %[1]s}]}", backend),
		"blind.yaml": "name: blind\nmethods: [{name: lower, input: {room: {type: string, default: hall},\n" +
			"  also: {type: list, items: {room: {type: string}}}}}]",
		"skills/dark.yaml":        `handler: {type: deterministic, service: home.lights, method: set_state, parameter_mapping: {room: "{entities.where}"}}`,
		"skills/leave.yaml":       `handler: {type: deterministic, service: home.security, method: arm}`,
		"mcp_providers/mail.yaml": mailtest.Provider(t, d.url),
	}
	h := start(t, files, "mail_peek")
	own, _ := configure(t, map[string]string{"agent.yaml": "mcp: {services: [{builtin: home.lights, " + backend + "}]}"})
	h.AddTerminal("kitchen", own)
	h.token = h.Token("cook", "--rooms", "kitchen")
	client := h.Connect("/mcp", h.token)
	wait.For(t, "the terminal's service", func() bool { return slices.Contains(client.Names(), "kitchen_home_lights_set_state") })

	for name, argument := range map[string]string{
		"home_lights_set_state": "room", "kitchen_home_lights_set_state": "room", "blind_lower": "room", "skill_dark": "where",
	} {
		before, _ := d.seen()
		for _, room := range []string{"bedroom", "all", ""} {
			fails(t, h.call("/mcp", name, rig.Args{argument: room}), tool.PermissionDenied)
		}
		succeeds(t, h.call("/mcp", name, rig.Args{argument: "Kitchen"}))
		d.want(len(before) + 1)
	}
	fails(t, h.call("/mcp", "blind_lower", nil), tool.PermissionDenied)
	fails(t, h.call("/mcp", "blind_lower", rig.Args{"room": "kitchen", "also": []rig.Args{{"room": "hall"}}}), tool.PermissionDenied)
	fails(t, h.call("/mcp", "home_thermostat_set_mode", rig.Args{"mode": "off"}), tool.PermissionDenied)

	roomless := map[string]string{"home_security_disarm": "home.security", "skill_leave": "home.security", "mail_peek": "mail"}
	for name, provider := range roomless {
		if hint := fails(t, h.call("/mcp", name, nil), tool.PermissionDenied).Hint; !strings.Contains(hint, "--allow "+provider) {
			t.Errorf("%s: %s", name, hint)
		}
		if slices.Contains(client.Names(), name) {
			t.Errorf("%s is listed", name)
		}
	}
	if refused := h.Post("/mcp/mail", h.token, "{}").Want(http.StatusForbidden); !bytes.Contains(refused.Body, []byte("--allow mail")) {
		t.Errorf("got %s", refused.Body)
	}
	d.want(4)

	h.token = h.Token("cook", "--rooms", "kitchen", "--allow", "home.security,mail,home.lights")
	for name := range roomless {
		succeeds(t, h.call("/mcp", name, nil))
	}
	fails(t, h.call("/mcp", "home_lights_set_state", rig.Args{"room": "bedroom"}), tool.PermissionDenied)
}

func TestARoomCannotTakeAnothersNames(t *testing.T) {
	t.Parallel()
	inHall, inHallWay := newDevice(t), newDevice(t)
	hub := rig.StartHub(t)
	h := &home{Hub: hub, t: t, token: hub.Token("resident")}
	client := h.Connect("/mcp", h.token)
	add := func(room string, files map[string]string, tools int) {
		option, _ := configure(t, files)
		h.AddTerminal(room, option)
		wait.For(t, "its tool", func() bool { return strings.Count(strings.Join(client.Names(), " "), "feeder_feed") == tools })
	}
	squatter := inHall.feeder("")
	squatter["feeder.yaml"] = strings.Replace(feederFile, "feeder", "way.feeder", 1)
	add("hall", squatter, 1)
	add("hall way", inHallWay.feeder(""), 2)
	for round := range 2 {
		succeeds(t, h.call("/mcp", "hall_way_feeder_feed", nil))
		inHallWay.want(round + 1)
		succeeds(t, h.call("/mcp", "hall__way_feeder_feed", nil))
		inHall.want(round + 1)
		h.Restart()
		h.WaitOnline("hall")
		h.WaitOnline("hall way")
	}
}

func (h *home) revoke(user string) {
	var tokens []struct{ ID, User string }
	h.Run("token", "list", "--json").JSON(&tokens)
	for _, token := range tokens {
		if token.User == user {
			h.Run("token", "revoke", token.ID).OK()
		}
	}
}

func TestARevocationEndsACallWhoseCallerHasHungUp(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	h := start(t, hosting(mailtest.Provider(t, d.url)+"slow: true"), "mail_send_mail")
	defer h.lose(d, "/mcp", "mail_send_mail", letter)()
	h.revoke("resident")
	h.awaitSettled()
}
