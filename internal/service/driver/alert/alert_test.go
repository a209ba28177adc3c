package alert_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/drivertest"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/alert"
)

func TestHTTPContract(t *testing.T) {
	t.Parallel()
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		var seen atomic.Int64
		var refusing, silent atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if refusing.Load() || r.URL.Path != "/trigger" || string(body) != `{"id":"smoke","message":"Smoke","room":"living_room"}` {
				w.WriteHeader(http.StatusBadRequest)
			} else if seen.Add(1); silent.Load() {
				<-r.Context().Done()
			}
		}))
		t.Cleanup(server.Close)
		return drivertest.Subject{
			Load: alert.LoadHTTP, Backend: "{type: http, url: " + server.URL + "}", Service: drivertest.Builtin(t, alert.Name),
			Method: "trigger", Arguments: `{"message":"Smoke","id":"Smoke","room":"Living Room"}`, Seen: func() int { return int(seen.Load()) },
			Unreachable: server.Close, Refusing: func() { refusing.Store(true) }, Silent: func() { silent.Store(true) },
		}
	})
}

func TestMQTTRetainsWhatStands(t *testing.T) {
	t.Parallel()
	mqtt, service := brokertest.Start(t), drivertest.Builtin(t, alert.Name)
	d := drivertest.Open(t, alert.LoadMQTT, "{type: mqtt, url: "+mqtt.URL+"}", service)
	call := func(method, arguments string) error {
		_, err := drivertest.Do(t, d, service, method, arguments)
		return err
	}
	must := func(method, arguments string) {
		t.Helper()
		if err := call(method, arguments); err != nil {
			t.Fatal(err)
		}
	}
	latest := func() string { return string(brokertest.Next(t, mqtt.Watch("comstar/alerts")).Payload) }

	must("trigger", `{"message":"Smoke"}`)
	mqtt.Stop()
	wait.For(t, "the loss to be noticed", func() bool { return d.Health(t.Context()) != nil })
	drivertest.WantFault(t, call("clear", `{}`), tool.Unavailable)
	mqtt.Restart()
	if got := latest(); !strings.Contains(got, `"active":true`) || !strings.Contains(got, "Smoke") {
		t.Errorf("after a restart the broker holds %s", got)
	}

	for i := range 16 {
		must("trigger", fmt.Sprintf(`{"message":"Door %d","room":"hall"}`, i))
	}
	must("trigger", `{"message":"One more","room":"hall"}`)
	if got := latest(); !strings.Contains(got, "One more") || strings.Contains(got, "Door 0") || !strings.Contains(got, "Smoke") {
		t.Errorf("after a 17th alert in one room the broker holds %s", got)
	}
	must("trigger", `{"message":"Fire"}`)
	must("clear", `{}`)
	if got := latest(); got != `{"active":false,"alerts":[]}` {
		t.Errorf("after a clear the broker holds %s", got)
	}
}
