package formats_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/admin"
	"comstar/internal/hub/google"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/card"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/tunnel"
)

func TestTheFirstReleasesHubAndTerminalCarryOn(t *testing.T) {
	t.Parallel()
	carryOn(t, copyOf(t, first+"hub"))
}

func TestTheFirstReleasesBackupIsRestored(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	rig.Run(t, nil, rig.HubProgram, "restore", "--data", data, first+"backup.tar.gz").OK()
	carryOn(t, data)
}

// A home is the fixture's hub at work again.
type home struct {
	*testing.T
	data     string
	device   *device
	hub      *rig.Hub
	resident *rig.Client
}

func carryOn(t *testing.T, data string) {
	h := home{T: t, data: data, device: startDevice(t)}
	h.hub = startHub(t, data, "--config", filepath.Join(h.device.config, "agent.yaml"))
	h.resident = h.hub.Connect("/mcp", token("full"))
	h.knowsItsTools()
	h.remembersOperations()
	h.keepsItsDriversData()
	h.takesItsTerminalBack()
	h.limitsItsTokens()
	h.honoursItsTicket()
	if fed := h.device.posted("/feed"); !slices.Equal(fed, []string{`{"grams":2}`}) {
		t.Errorf("want only the failed feed done again, got %q", fed)
	}
}

// knowsItsTools runs while neither the terminal nor the hosted server can be asked.
func (h home) knowsItsTools() {
	names := h.resident.Names()
	for _, name := range []string{"notes_read", "kitchen_iot_alert_list"} {
		if !slices.Contains(names, name) {
			h.Errorf("no %s among %q", name, names)
		}
	}
	if !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "iot_alert_list_") }) {
		h.Errorf("the rival service has no name of its own among %q", names)
	}
	h.feed("kitchen_feeder_feed", 9, "snack").Fails(tool.Unavailable)
}

func (h home) feed(name string, grams int, key string) rig.Answer {
	h.Helper()
	return h.resident.Call(name, rig.Args{"grams": grams, "idempotency_key": key})
}

// keysIn lists the keys of the operations that a command prints.
func (h home) keysIn(command string) (keys []string) {
	var operations []struct{ Key, State string }
	h.hub.Run(command, "--json").JSON(&operations)
	for _, op := range operations {
		keys = append(keys, op.Key+" "+op.State)
	}
	slices.Sort(keys)
	return keys
}

func (h home) remembersOperations() {
	if keys := h.keysIn("operations"); !slices.Contains(keys, "breakfast COMMITTED") || !slices.Contains(keys, "lunch FAILED") {
		h.Errorf("the history is %q", keys)
	}
	if keys := h.keysIn("reconcile"); !slices.Equal(keys, []string{"dinner UNKNOWN", "supper UNKNOWN"}) {
		h.Errorf("in doubt are %q", keys)
	}
	h.feed("feeder_feed", 1, "breakfast").Is(`{"left":99}`)
	h.feed("feeder_feed", 7, "breakfast").Fails(tool.InvalidParams)
	h.feed("feeder_feed", 2, "lunch").Is(`{"left":0}`)
	h.feed("feeder_feed", 3, "dinner").Fails(tool.Unknown)
	h.feed("feeder_feed", 3, "the same under a new key").Fails(tool.Unknown)
}

func (h home) keepsItsDriversData() {
	var listed struct {
		Alerts []struct{ ID, Message, Room string }
	}
	if h.resident.Call("iot_alert_list", nil).OK().Decode(&listed); fmt.Sprint(listed.Alerts) != "[{smoke Smoke all}]" {
		h.Errorf("the alerts are %v", listed.Alerts)
	}

	h.resident.Call("iot_data_sync_flush", nil).Is(`{"success":true,"uploaded":3,"queued":0}`)
	if sent := h.device.posted("/upload"); len(sent) != 2 || sent[0] != read(h.T, first+"batch.json") || !strings.Contains(sent[1], `"data":"c"`) {
		h.Errorf("want the refused batch byte for byte, and then the third record; got %q", sent)
	}

	account, err := google.Open(h.data).Env("resident")
	if err != nil || account["GOOGLE_REFRESH_TOKEN"] != "test-refresh-token" || account["GOOGLE_USER_EMAIL"] != "resident@example.com" {
		h.Errorf("the Google account is %v, %v", account, err)
	}
}

func (h home) takesItsTerminalBack() {
	config := rig.Flags("--config", filepath.Join(h.device.config, "bridge.yaml"))

	// With no hub, the alerts can come only from the terminal's own files.
	unpaired := rig.NewTerminal(h.T, config, rig.Flags("--data", unpairedCopy(h.T)))
	unpaired.Start()
	if status := unpaired.Get("status"); !status.Has(`{"alert":"Leak · Smoke","mode":"avatar"}`) {
		h.Errorf("the terminal's status is %s", status.Body)
	}
	unpaired.Stop()

	term := rig.NewTerminal(h.T, config, rig.Flags("--data", copyOf(h.T, first+"bridge", storedHub, h.hub.Tunnel)))
	term.Start()
	term.WaitLog("was installed after the last update")
	wait.For(h, "the terminal's journal to settle its operation", func() bool { return slices.Contains(h.keysIn("operations"), "supper COMMITTED") })
	h.feed("kitchen_feeder_feed", 4, "supper").Is(`{"left":96}`)

	h.resident.Call("iot_alert_clear", nil).OK()
	h.resident.Call("kitchen_iot_alert_clear", nil).OK()
	for name, want := range map[string]string{"volume_get": `{"percent":37,"muted":true}`, "mic_status": `{"muted":true}`, "screen_state": `{"brightness":0.5}`} {
		wait.For(h, name+" to give "+want, func() bool { return h.resident.Call(name, nil).Has(want) })
	}

	last, err := operator.Update.Send(h.Context(), h.data, admin.RoomUpdate{Room: "kitchen", Step: terminal.UpdateStep{ID: "FEH67GUOCKHM7AZKYMCDECETWA"}})
	if err != nil || last.Outcome != terminal.RolledBack || !strings.Contains(last.Why, "exec format error") {
		h.Errorf("the last update is %+v, %v", last, err)
	}
}

func (h home) limitsItsTokens() {
	for _, kind := range []string{"guest", "hall"} {
		h.hub.Connect("/mcp", token(kind)).Call("volume_get", rig.Args{"room": "kitchen"}).Fails(tool.PermissionDenied)
	}
}

func (h home) honoursItsTicket() {
	ticket, err := tunnel.ParseTicket(read(h.T, first+"ticket"))
	if err != nil || !slices.Equal(ticket.Addresses, []string{storedHub}) {
		h.Fatalf("the ticket leads to %q, %v", ticket.Addresses, err)
	}
	ticket.Addresses = []string{h.hub.Tunnel}
	text, err := ticket.Encode()
	must.Succeed(h.T, err)
	hall := rig.NewTerminal(h.T)
	hall.Run("pair", text).OK()
	hall.Start()
	tenant := h.hub.Connect("/mcp", token("hall"))
	wait.For(h, "the hall's token to reach the hall", func() bool { return tenant.Call("volume_get", nil).Succeeded() })
}

func TestTheFirstReleasesCardIsRead(t *testing.T) {
	t.Parallel()
	var report yamlfile.Report
	s := card.Parse(card.FileName, []byte(read(t, first+card.FileName)), &report)
	must.Succeed(t, report.Err())
	got := []string{s.Ticket + "\n", s.WiFi.Name, s.WiFi.Password, s.WiFi.Country, s.TimeZone, s.Hostname}
	if want := []string{read(t, first+"ticket"), "Café 2", "test #password", "DE", "Europe/Berlin", "hall"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSecretURLAndMetricsTokensKeepTheirKind(t *testing.T) {
	t.Parallel()
	hub := startHub(t, copyOf(t, tokenKinds+"hub"))
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	rig.Connect(t, rig.Transport(hub.URL+"/secret/"+token("url")+"/mcp", "none", nil), rig.Session, nil).Names()
	hub.Post("/secret/"+token("metrics")+"/mcp", "none", ping).Want(http.StatusNotFound)
	hub.Post("/mcp", token("metrics"), ping).Want(http.StatusForbidden)
	rig.HTTP(t, http.MethodGet, hub.URL+"/metrics", "", "Authorization: Bearer "+token("metrics")).Want(http.StatusOK)
}
