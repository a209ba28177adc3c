package httpdriver_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/httpdriver"
)

const feeder = `
name: feeder
version: "1"
methods:
  - {name: feed, input: {grams: {type: int}}}
  - {name: park, idempotent: true}
  - {name: level, side_effect: false}`

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func TestContract(t *testing.T) {
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		var seen atomic.Int32
		var refusing, silent atomic.Bool
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if refusing.Load() || r.URL.Path != "/feed" || string(body) != `{"grams":5}` || r.Header.Get("Idempotency-Key") == "" {
				w.WriteHeader(http.StatusConflict)
				return
			}
			if seen.Add(1); silent.Load() {
				<-r.Context().Done()
			}
		})
		return drivertest.Subject{
			Load: httpdriver.Load, Backend: "url: " + server.URL, Service: drivertest.Service(t, feeder),
			Method: "feed", Arguments: `{"grams":5}`, Seen: func() int { return int(seen.Load()) },
			Unreachable: server.Close, Refusing: func() { refusing.Store(true) }, Silent: func() { silent.Store(true) },
		}
	})
}

func TestWhatEachAnswerMeans(t *testing.T) {
	const ok, lost, hangUp = "ok", "lost", 0
	var status, seen atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if seen.Add(1); status.Load() == hangUp {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(status.Load()))
		fmt.Fprint(w, "no JSON at ", r.URL)
	})
	service := drivertest.Service(t, feeder)
	d := drivertest.Open(t, httpdriver.Load, "url: "+server.URL+"/?key=hunter2", service)
	for i, c := range []struct {
		status int32
		method string
		want   tool.Code
	}{
		{200, "feed", ok}, {hangUp, "feed", lost}, {200, "level", tool.DeviceError}, {303, "feed", lost},
		{307, "feed", tool.DeviceError}, {404, "feed", tool.DeviceError}, {429, "feed", tool.Unavailable},
		{503, "feed", tool.Unavailable}, {500, "feed", lost}, {500, "park", tool.DeviceError}, {502, "park", lost},
	} {
		status.Store(c.status)
		got := tool.Code(ok)
		_, err := drivertest.Do(t, d, service, c.method, "{}")
		if err != nil {
			got = tool.AsFault(err, lost).Code
		}
		if got != c.want || int(seen.Load()) != i+1 || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Fatalf("%+v: got %s (%v) after %d requests", c, got, err, seen.Load())
		}
	}
}

func TestOnlyAClearStatusSettles(t *testing.T) {
	t.Setenv("FEEDER_TOKEN", "sesame")
	server := serve(t, func(w http.ResponseWriter, r *http.Request) { // the key is the answer
		if r.Header.Get("Authorization") != "Bearer sesame" || strings.Contains(r.URL.Path, "404") {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, r.URL.Path[1:])
	})
	backend := fmt.Sprintf("url: %s\nstatus_url: %[1]s/{key}\ntoken_env: FEEDER_TOKEN", server.URL)
	asker := drivertest.Open(t, httpdriver.Load, backend, driver.Service{}).(driver.Asker)
	for key, want := range map[string]string{
		`{"done":true,"output":{"a":"?# /"}}`: `true{"a":"?# /"}`, `{"done":false}`: "false",
		`{"done":false,"code":404}`: "", `{}`: "", `{"done":null}`: "", `{"done":"no"}`: "",
	} {
		answer, err := asker.Ask(t.Context(), driver.Question{Key: key, Device: asker.(driver.Named).Device()})
		if got := fmt.Sprintf("%t%s", answer.Done, answer.Output); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s: got %s and %v, want %q", key, got, err, want)
		}
	}
	if _, err := asker.Ask(t.Context(), driver.Question{Key: `{"done":false}`, Device: "another"}); err == nil {
		t.Error("it denied what was sent to another device")
	}
}

func TestAnUnsetTokenIsUnavailable(t *testing.T) {
	t.Setenv("FEEDER_TOKEN", "")
	server := serve(t, func(http.ResponseWriter, *http.Request) {})
	service := drivertest.Service(t, feeder)
	d := drivertest.Open(t, httpdriver.Load, "token_env: FEEDER_TOKEN\nurl: "+server.URL, service)
	_, err := drivertest.Do(t, d, service, "feed", "{}")
	drivertest.WantFault(t, err, tool.Unavailable)
}

func TestATokenWrittenInPlaceOfItsVariableIsNotRepeated(t *testing.T) {
	const backend = "url: http://127.0.0.1:9000\ntoken_env: ghp_sesame"
	service := drivertest.Builtin(t, "home.lights")
	_, report := drivertest.Load(httpdriver.Load, backend, service)
	err := drivertest.Open(t, httpdriver.Load, backend, service).Health(t.Context())
	if said := fmt.Sprint(report.Warnings, err); strings.Count(said, "is not set") != 2 || strings.Contains(said, "sesame") {
		t.Errorf("it said %s", said)
	}
}
