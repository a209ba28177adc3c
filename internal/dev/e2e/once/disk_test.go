package once

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

func TestAFullDiskSilencesNothing(t *testing.T) {
	t.Parallel()
	disk := rig.SmallDisk(t, 8<<20)
	if disk == nil {
		return
	}
	d := newDevice(t)
	files := d.feeder("")
	files["agent.yaml"] = strings.Replace(files["agent.yaml"], "services: [", "services: [{builtin: iot.alert, backend: {type: terminals}}, ", 1)
	option, _ := configure(t, files)
	hub := rig.StartHub(t, option, rig.Env("COMSTAR_DATA="+disk.Dir))
	term := hub.AddTerminal("kitchen")
	h := &home{Hub: hub, t: t, term: term, token: hub.Token("resident")}
	keyed := with(letter, "idempotency_key", "k")
	succeeds(t, h.call("/mcp", "feeder_feed", keyed))
	health := func() rig.Response { return rig.HTTP(t, http.MethodGet, h.URL+"/healthz", "") }

	h.Stop()
	disk.Fill()
	h.Start()
	h.WaitOnline("kitchen")
	disk.Fill()
	if hint := fails(t, h.call("/mcp", "feeder_feed", letter), tool.Unavailable).Hint; !strings.Contains(hint, "disk") {
		t.Error(hint)
	}
	h.Run("rename", "kitchen", "galley").Fails(1, "disk has room")
	succeeds(t, h.call("/mcp", "volume_get", rig.Args{"room": "kitchen"}))
	succeeds(t, h.call("/mcp", "feeder_feed", keyed), "earlier result")
	succeeds(t, h.call("/mcp", "iot_alert_trigger", rig.Args{"message": "Fire"}), `"success":true`)
	if !term.Get("status").Has(`{"alert":"Fire"}`) {
		t.Errorf("the terminal says %s", term.Get("status").Body)
	}
	succeeds(t, h.call("/mcp", "iot_alert_clear", nil), `"success":true`)
	succeeds(t, h.call("/mcp", "play_tone", rig.Args{"tone": "ack"}))
	succeeds(t, h.call("/mcp", "volume_get", nil))
	if said := health().Want(http.StatusServiceUnavailable).Body; !bytes.Contains(said, []byte("side effects are refused")) {
		t.Errorf("health says %s", said)
	}
	rig.HTTP(t, http.MethodGet, h.URL+"/healthz?alive", "").Want(http.StatusOK)
	if said := h.Run("doctor").Stdout; !strings.Contains(said, "side effects are refused") {
		t.Errorf("doctor says %s", said)
	}
	d.want(1)

	disk.Free()
	succeeds(t, h.call("/mcp", "feeder_feed", letter))
	health().Want(http.StatusOK)
	wait.For(t, "the alerts and the tone to be written down", func() bool { return len(h.operations()) == 5 })
}

func TestAGuestsRefusedCallsAreNotJournalled(t *testing.T) {
	t.Parallel()
	h := start(t, map[string]string{"agent.yaml": "mcp: {services: [{builtin: iot.alert, guest_allowed: true, backend: {type: terminals}}]}"}, "iot_alert_list")
	h.token = h.Token("visitor", "--guest")
	fails(t, h.call("/mcp", "iot_alert_trigger", rig.Args{"message": "Fire"}), tool.PermissionDenied)
	if ops := h.operations(); len(ops) != 0 {
		t.Errorf("the journal holds %+v", ops)
	}
}
