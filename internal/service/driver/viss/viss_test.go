package viss_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"comstar/internal/dev/drivertest"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/viss"
)

// A car stands in for a VISS server. A value that is set shows only after lag reads.
type car struct {
	*httptest.Server
	version, backend string
	lag              int
	unset            atomic.Value // what version 3 gives for a signal with no value; at first, what vissr does
	refused          atomic.Value // the end of a path
	silent           atomic.Bool
	sets             atomic.Int32

	mu      sync.Mutex
	signals map[string]*signal
}

type signal struct {
	value, target string
	wait, stamp   int
}

func newCar(t *testing.T, version string, lag int) *car {
	t.Setenv("CAR_TOKEN", "sesame")
	c := &car{version: version, lag: lag, signals: map[string]*signal{}}
	c.refused.Store("nothing")
	c.unset.Store("visserr:Data-not-available")
	c.Server = httptest.NewUnstartedServer(c)
	c.Config.ErrorLog = log.New(io.Discard, "", 0)
	c.StartTLS()
	t.Cleanup(c.Close)
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	c.backend = fmt.Sprintf("url: wss://%s\ntoken_env: CAR_TOKEN\nca_file: %s", c.Listener.Addr(), ca)
	return c
}

func (c *car) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{c.version}})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	var m struct{ Action, Path, Value, Authorization, RequestID string }
	for conn.Subprotocol() == c.version && wsjson.Read(r.Context(), conn, &m) == nil {
		body := c.refusal(401, "bad token "+m.Authorization)
		if m.Authorization == "sesame" {
			body = c.answer(m.Action, m.Path, m.Value)
		}
		if !c.silent.Load() {
			_ = conn.Write(r.Context(), websocket.MessageText, []byte(`{"action":"subscription","subscriptionId":"7"}`))
			_ = conn.Write(r.Context(), websocket.MessageText, fmt.Appendf(nil, `{"action":%q,"requestId":%q%s}`, m.Action, m.RequestID, body))
		}
	}
}

func (c *car) refusal(number int, text string) string {
	if c.version == "VISSv2" {
		return fmt.Sprintf(`,"error":{"number":%d,"reason":"no","message":%q}`, number, text)
	}
	return fmt.Sprintf(`,"error":{"number":"%d","reason":"no","description":%q}`, number, text)
}

func (c *car) answer(action, name, value string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.signals[name]
	switch {
	case action == "set" && path.Ext(name) == c.refused.Load():
		return c.refusal(403, "not while driving")
	case action == "set":
		if s == nil {
			s = &signal{value: "0"}
			c.signals[name] = s
		}
		s.target, s.wait = value, c.lag
		c.sets.Add(1)
		return ""
	case s == nil && c.version == "VISSv2":
		return c.refusal(404, "no data")
	case s == nil:
		return fmt.Sprintf(`,"data":[{"path":%q,"dp":{"value":%q,"ts":"2026-01-01T00:00:00Z"}}]`, name, c.unset.Load())
	}
	if s.wait--; s.wait == -1 {
		s.value = s.target
		s.stamp++
	}
	return fmt.Sprintf(`,"data":{"path":%q,"dp":{"value":%q,"ts":"%d"}}`, name, s.value, s.stamp)
}

func TestContract(t *testing.T) {
	for _, version := range []string{"VISSv2", "VISSv3"} {
		drivertest.Run(t, func(t *testing.T) drivertest.Subject {
			c := newCar(t, version, 0)
			return drivertest.Subject{
				Load: viss.Load, Backend: c.backend, Service: drivertest.Builtin(t, "vehicle.media"),
				Method: "set_volume", Arguments: `{"volume":30}`, Seen: func() int { return int(c.sets.Load()) },
				Unreachable: c.Close, Refusing: func() { c.refused.Store(".Volume") }, Silent: func() { c.silent.Store(true) },
			}
		})
	}
}

func TestAChangeHasShownBeforeItIsAnswered(t *testing.T) {
	c := newCar(t, "VISSv3", 1)
	for _, step := range [][5]string{
		{"climate", "set_temperature", `{"temperature":21.5}`, "get_state", `{"temperature":21.5}`},
		{"climate", "set_fan", `{"speed":40,"zone":"passenger"}`, "get_state", `{"temperature":21.5}`},
		{"climate", "set_air_conditioning", `{"active":true}`, "get_state", `{"air_conditioning":true,"temperature":21.5}`},
		{"media", "play", `{}`, "get_state", `{"action":"PLAY"}`},
		{"media", "skip", `{}`, "get_state", `{"action":"SKIP_FORWARD"}`},
		{"media", "skip", `{}`, "get_state", `{"action":"SKIP_FORWARD"}`},
		{"navigation", "set_destination", `{"latitude":57.7,"longitude":-0.00005}`, "get_destination", `{"latitude":57.7,"longitude":-0.00005}`},
	} {
		service := drivertest.Builtin(t, "vehicle."+step[0])
		d := drivertest.Open(t, viss.Load, c.backend+"\npaths: {passenger_fan: Vehicle.Right.Fan}", service)
		if _, err := drivertest.Do(t, d, service, step[1], step[2]); err != nil {
			t.Fatal(err)
		}
		c.mu.Lock()
		for name, s := range c.signals {
			if s.wait >= 0 {
				t.Errorf("%s answered before %s changed", step[1], name)
			}
		}
		c.mu.Unlock()
		if output, err := drivertest.Do(t, d, service, step[3], "{}"); string(output) != step[4] {
			t.Errorf("%v: got %s, %v", step, output, err)
		}
	}
	if c.signals["Vehicle.Right.Fan"] == nil {
		t.Error("the configured path was not used")
	}
}

func TestAMarkerIsNoValue(t *testing.T) {
	c, service := newCar(t, "VISSv3", 0), drivertest.Builtin(t, "vehicle.media")
	d := drivertest.Open(t, viss.Load, c.backend, service)
	if _, err := drivertest.Do(t, d, service, "play", "{}"); err != nil {
		t.Fatal(err)
	}
	for _, marker := range []string{"visserr:Data-not-available", "viss-inline:Data-not-available"} {
		c.unset.Store(marker) // for the volume, a number, and the track, a text
		if output, err := drivertest.Do(t, d, service, "get_state", "{}"); string(output) != `{"action":"PLAY"}` {
			t.Errorf("%s: got %s, %v", marker, output, err)
		}
	}
	for _, marker := range []string{"Data-error", "Database-error"} {
		c.unset.Store(marker)
		drivertest.WantFault(t, d.Health(t.Context()), tool.DeviceError)
	}
}

func TestHalfADestinationIsNoRefusal(t *testing.T) {
	c, service := newCar(t, "VISSv2", 0), drivertest.Builtin(t, "vehicle.navigation")
	c.refused.Store(".Longitude")
	_, err := drivertest.Do(t, drivertest.Open(t, viss.Load, c.backend, service), service, "set_destination", `{"latitude":1,"longitude":2}`)
	drivertest.WantLost(t, err)
}

func TestTrust(t *testing.T) {
	c, service := newCar(t, "VISSv3", 0), drivertest.Builtin(t, "vehicle.media")
	withoutCA, _, _ := strings.Cut(c.backend, "ca_file")
	drivertest.WantFault(t, drivertest.Open(t, viss.Load, withoutCA, service).Health(t.Context()), tool.Unavailable)
	t.Setenv("CAR_TOKEN", "hunter2")
	if err := drivertest.Open(t, viss.Load, c.backend, service).Health(t.Context()); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a wrong token gave %v", err)
	}
	if _, report := drivertest.Load(viss.Load, "url: ws://car.invalid", service); report.Err() == nil { // loading dials nothing
		t.Error("ws was accepted beyond loopback")
	}
}
