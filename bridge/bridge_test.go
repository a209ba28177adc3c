package bridge

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"comstar/control"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/terminal/link"
	"comstar/internal/terminal/room"
)

// openVirtual opens a bridge with simulated devices, unless options name others.
func openVirtual(t *testing.T, options Options, configText string) *bridge {
	t.Helper()
	if options.Data == "" {
		options.Data = t.TempDir()
	}
	if options.Audio == "" {
		options.Audio, options.Display = "virtual", "virtual"
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	path := filepath.Join(t.TempDir(), "bridge.yaml")
	if err := os.WriteFile(path, []byte(configText), 0o600); err != nil {
		t.Fatal(err)
	}
	config, err := loadConfig(path, options.Log)
	if err != nil {
		t.Fatal(err)
	}
	b, err := open(options, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.close)
	return b
}

func ask(b *bridge, method, path, body string, header ...string) (int, string) {
	request := httptest.NewRequest(method, "http://127.0.0.1:8776/control/"+path, strings.NewReader(body))
	if len(header) == 2 && header[0] == "Host" {
		request.Host = header[1]
	} else if len(header) == 2 {
		request.Header.Set(header[0], header[1])
	}
	recorder := httptest.NewRecorder()
	control.Handler(b).ServeHTTP(recorder, request)
	return recorder.Code, recorder.Body.String()
}

func TestControlRoutes(t *testing.T) {
	b := openVirtual(t, Options{}, "")
	for _, step := range []struct {
		method, path, body string
		status             int
		want               string
	}{
		{"GET", "sleep", "", 200, `{"ok":true,"sleeping":false}`},
		{"POST", "sleep", "", 200, `{"ok":true,"state":"sleeping"}`},
		{"GET", "sleep", "", 200, `"sleeping":true`},
		{"POST", "sleep", `{"action":"exit"}`, 200, `"state":"awake"`},
		{"POST", "sleep", `{"action":"nap"}`, 400, `"error":"bad_action"`},
		{"POST", "sleep", `{`, 400, `"error":"bad_json"`},
		{"POST", "sleep", `[]`, 400, `"error":"bad_json"`},
		{"PUT", "sleep", "", 405, `"ok":false`},
		{"POST", "status", "", 405, `"ok":false`},
		{"POST", "volume", `{"percent":1e30}`, 200, `"percent":100,"muted":false,"sink":"virtual (simulated)"`},
		{"POST", "volume", `{"action":"adjust","delta":-30}`, 200, `"percent":70`},
		{"POST", "volume", `{"action":"mute","muted":true}`, 200, `"percent":70,"muted":true`},
		{"POST", "volume", `{"action":"get"}`, 200, `"percent":70,"muted":true`},
		{"POST", "volume", `{"action":"adjust","delta":-900}`, 200, `"percent":0,"muted":false`},
		{"POST", "volume", ``, 400, `"error":"percent_required"`},
		{"POST", "volume", `{"percent":"loud"}`, 400, `"error":"percent_required"`},
		{"POST", "volume", `{"action":"adjust"}`, 400, `"error":"delta_required"`},
		{"POST", "volume", `{"action":"mute"}`, 400, `"error":"muted_required"`},
		{"POST", "mic", `{}`, 400, `"error":"muted_required"`},
		{"POST", "mic", `{"muted":true}`, 200, `{"ok":true,"muted":true,"deviceOk":false,"lastWakeAgoMs":null}`},
		{"GET", "status", "", 200, `"state":"unpaired"`},
		{"GET", "screen.png", "", 200, "\x89PNG"},
	} {
		if status, body := ask(b, step.method, step.path, step.body); status != step.status || !strings.Contains(body, step.want) {
			t.Errorf("%s %s %s = %d %.200q, want %d %s", step.method, step.path, step.body, status, body, step.status, step.want)
		}
	}
	for _, header := range [][]string{{"Host", "evil.example"}, {"Origin", "http://evil.example"}, {"Origin", "null"}} {
		if status, _ := ask(b, "GET", "status", "", header...); status != http.StatusForbidden {
			t.Errorf("%v got %d, want 403", header, status)
		}
	}
}

func TestMissingDevicesAreErrors(t *testing.T) {
	b := openVirtual(t, Options{Audio: "off", Display: "off"}, "")
	if status, body := ask(b, "GET", "volume", ""); status != 500 || !strings.Contains(body, `"no_sink"`) {
		t.Errorf("volume = %d %s, want no_sink", status, body)
	}
	for name, arguments := range map[string]string{
		"set_display": `{"mode":"avatar"}`, "screen_state": "", "play_tone": `{"tone":"ack"}`, "volume_get": "",
		"volume_set": `{"percent":5}`,
	} {
		_, err := b.tools().Call(t.Context(), tool.Call{Tool: name, Arguments: []byte(arguments)})
		if fault, ok := errors.AsType[*tool.Fault](err); !ok || fault.Code != tool.DeviceError {
			t.Errorf("%s = %v, want DEVICE_ERROR", name, err)
		}
	}
}

func TestACardAtItsLimitsIsShown(t *testing.T) {
	b := openVirtual(t, Options{}, "screen: {width: 240, height: 240}")
	full := terminal.Card{Title: strings.Repeat("é", 120), Text: strings.Repeat("é", 4000), Seconds: 3600}
	if _, err := b.screen.ShowCard(full); err != nil || b.screen.Scene().Card == nil {
		t.Errorf("the scene is %+v: %v", b.screen.Scene(), err)
	}
}

func TestSettingsSurviveARestart(t *testing.T) {
	data := t.TempDir()
	first := openVirtual(t, Options{Data: data}, "")
	ask(first, "POST", "volume", `{"percent":23}`)
	ask(first, "POST", "volume", `{"action":"mute","muted":true}`)
	first.MuteMic(true)
	if err := first.screen.SetMode("blank"); err != nil {
		t.Fatal(err)
	}
	second := openVirtual(t, Options{Data: data}, "")
	if v, _ := second.Volume(); v.Percent != 23 || !v.Muted || !second.Mic().Muted || second.screen.Scene().Mode != "blank" {
		t.Errorf("after a restart: %+v, %+v, %s", v, second.Mic(), second.screen.Scene().Mode)
	}
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	for _, name := range []string{"settings.json", link.IdentityFile} {
		path, newer := filepath.Join(t.TempDir(), name), `{"version":99}`
		if err := os.WriteFile(path, []byte(newer), 0o600); err != nil {
			t.Fatal(err)
		}
		err := Run(t.Context(), Options{Data: filepath.Dir(path), Control: "127.0.0.1:0", Audio: "off", Display: "off"})
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "upgrade") || string(after) != newer {
			t.Errorf("%s: error %v, file now %s", name, err, after)
		}
	}
}

func TestTheClockIsTheHubsAndDimsOnSchedule(t *testing.T) {
	b := openVirtual(t, Options{}, "time_zone: Asia/Tokyo\nquiet_hours: {from: 22:00, to: 7:00, brightness: 0.05}")
	for hour, want := range map[int]float64{12: 1, 13: 0.05, 21: 0.05, 22: 1} { // Tokyo is nine hours ahead
		told := time.Date(2099, 6, 1, hour, 30, 0, 0, time.UTC)
		b.room.Show(func(s *room.State) { s.Clock.Set(told) })
		scene := b.screen.Scene()
		if shown := time.Now().Add(scene.TimeOffset); !scene.TimeKnown || shown.Sub(told).Abs() > time.Minute || scene.Brightness != want {
			t.Errorf("told %s: shows %s at brightness %v, want %v", told, shown, scene.Brightness, want)
		}
	}
}
