package fullcard_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/alert"
)

type alerts struct {
	driver.Driver
	t *testing.T
}

func (c card) openAlerts() alerts {
	c.t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	c.t.Cleanup(server.Close)
	open, report := drivertest.Load(alert.LoadHTTP, "{type: http, url: "+server.URL+"}", drivertest.Builtin(c.t, alert.Name))
	must.Succeed(c.t, report.Err())
	d, err := open(driver.Env{Data: c.Dir, Log: slog.New(slog.DiscardHandler)})
	must.Succeed(c.t, err)
	c.t.Cleanup(func() { _ = d.Close() })
	return alerts{d, c.t}
}

func (a alerts) call(method, arguments string) string {
	a.t.Helper()
	output, err := drivertest.Do(a.t, a.Driver, drivertest.Builtin(a.t, alert.Name), method, arguments)
	must.Succeed(a.t, err)
	return string(output)
}

func TestAlertsHoldOnADiskThatFillsUp(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	if c == nil {
		return
	}
	a := c.openAlerts()
	c.Fill()
	a.call("trigger", `{"message":"Fire"}`)
	a.call("trigger", `{"message":"Leak","id":"leak"}`)
	a.call("clear", `{"id":"leak"}`)
	if got := c.openAlerts().call("list", `{}`); !strings.Contains(got, "Fire") || strings.Contains(got, "Leak") {
		t.Errorf("after a restart: %s", got)
	}
}

func TestAlertsAreSavedOnceThereIsRoom(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	if c == nil {
		return
	}
	c.Fill()
	a := c.openAlerts()
	a.call("trigger", `{"message":"Fire"}`)
	if err := a.Health(t.Context()); err == nil || !strings.Contains(err.Error(), "no space left") {
		t.Errorf("the health is %v", err)
	}
	c.Free()
	wait.For(t, "the alert to be saved", func() bool { return strings.Contains(c.read("alerts.json"), "Fire") })
}

func TestADamagedStoreStopsNoAlert(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	if c == nil {
		return
	}
	must.Succeed(t, os.WriteFile(c.path("alerts.json"), []byte(`{"vers`), 0o600))
	c.openAlerts().call("trigger", `{"message":"Fire"}`)
	if got := c.read("alerts.json.damaged"); got != `{"vers` {
		t.Errorf("the damaged file now holds %q", got)
	}
}

func TestATerminalOnAFullCardKeepsTheHubsAlert(t *testing.T) {
	t.Parallel()
	config := rig.Files(t, map[string]string{"agent.yaml": "mcp: {services: [{builtin: iot.alert, backend: {type: terminals}}]}"})
	c := newCard(t)
	if c == nil {
		return
	}
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(config, "agent.yaml")))
	term := c.terminal(hub)
	term.Start()
	hub.WaitOnline("hall")
	c.Fill()
	client := hub.Connect("/mcp", hub.Token("resident"))
	client.Call("iot_alert_trigger", rig.Args{"message": "Fire"}).OK()
	wait.For(t, "the alert to show", func() bool { return term.Get("status").Has(`{"alert":"Fire"}`) })
	hub.Stop()
	term.Restart()
	want(t, term, "status", `{"alert":"Fire"}`)
}
