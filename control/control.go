// Package control serves a terminal's /control routes to programs on the same machine.
package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"

	"comstar/internal/platform/origin"
)

const maxBody = 64 << 10

// ErrNotSaved is wrapped by the error of a change that has taken effect, but could not be stored.
var ErrNotSaved = errors.New("the change has taken effect, but will not survive a restart")

// A Terminal is what the routes act on. Its volume methods fail when there is no speaker.
type Terminal interface {
	Asleep() bool
	SetAsleep(bool)
	Volume() (Volume, error)
	// ChangeVolume applies change to the present volume as one step, keeping it within 0 to 100.
	ChangeVolume(change func(Volume) Volume) (Volume, error)
	Mic() Mic
	MuteMic(bool)
	// Status is the JSON object that /control/status answers.
	Status() json.RawMessage
	// WritePNG writes nothing when it fails for want of a screen.
	WritePNG(io.Writer) error
}

// Volume is the speaker's.
type Volume struct {
	Percent int    `json:"percent"`
	Muted   bool   `json:"muted"`
	Sink    string `json:"sink"`
}

// Mic is the microphone's state.
type Mic struct {
	Muted         bool   `json:"muted"`
	DeviceOK      bool   `json:"deviceOk"`
	LastWakeAgoMs *int64 `json:"lastWakeAgoMs"`
}

type request struct {
	Action  string   `json:"action"`
	Percent *float64 `json:"percent"`
	Delta   *float64 `json:"delta"`
	Muted   *bool    `json:"muted"`

	ctx context.Context
}

type failure struct {
	OK      bool   `json:"ok"`
	Error   string `json:"error"`
	Message string `json:"message"`
}

// A doctor is a Terminal that also serves /control/doctor. It fails only while it is busy.
type doctor interface {
	Examine(context.Context) (json.RawMessage, error)
}

// A micSetter is a Terminal whose MuteMic can fail, with ErrNotSaved.
type micSetter interface {
	SetMicMuted(bool) error
}

type routes struct{ Terminal }

// Handler serves the routes. It answers only to loopback names; listen on loopback.
func Handler(t Terminal) http.Handler {
	c := routes{t}
	type method = func(http.ResponseWriter, request)
	table := map[string]struct{ get, post method }{
		"/control/sleep":      {c.getSleep, c.postSleep},
		"/control/volume":     {c.getVolume, c.postVolume},
		"/control/mic":        {c.getMic, c.postMic},
		"/control/status":     {get: func(w http.ResponseWriter, _ request) { answer(w, http.StatusOK, t.Status()) }},
		"/control/screen.png": {get: c.getScreen},
	}
	if _, ok := t.(doctor); ok {
		table["/control/doctor"] = struct{ get, post method }{post: c.postDoctor}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		switch route, known := table[r.URL.Path]; {
		case !(origin.Policy{}).Allows(r):
			fail(w, http.StatusForbidden, "forbidden", "the Host and any Origin must be a loopback name")
		case !known:
			fail(w, http.StatusNotFound, "not_found", "the routes under /control/ are sleep, volume, mic, status, screen.png and doctor")
		case r.Method == http.MethodGet && route.get != nil:
			route.get(w, request{})
		case r.Method == http.MethodPost && route.post != nil:
			if in, ok := read(w, r); ok {
				in.ctx = r.Context()
				route.post(w, in)
			}
		default:
			allowed := "GET"
			if route.get == nil {
				allowed = "POST"
			} else if route.post != nil {
				allowed = "GET, POST"
			}
			w.Header().Set("Allow", allowed)
			fail(w, http.StatusMethodNotAllowed, "method_not_allowed", "this route takes "+allowed)
		}
	})
}

func read(w http.ResponseWriter, r *http.Request) (in request, ok bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	if err == nil && len(body) > 0 {
		err = json.Unmarshal(body, &in)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		code := wrong.Field + "_required"
		if wrong.Field == "action" {
			code = "bad_action"
		}
		fail(w, http.StatusBadRequest, code, wrong.Field+" cannot be a JSON "+wrong.Value)
	} else if err != nil {
		fail(w, http.StatusBadRequest, "bad_json", "the body must be a JSON object of at most 64 KiB")
	}
	in.Action = strings.ToLower(strings.TrimSpace(in.Action))
	return in, err == nil
}

func (c routes) getSleep(w http.ResponseWriter, _ request) {
	answer(w, http.StatusOK, struct {
		OK       bool `json:"ok"`
		Sleeping bool `json:"sleeping"`
	}{true, c.Asleep()})
}

func (c routes) postSleep(w http.ResponseWriter, in request) {
	state, known := map[string]string{"": "sleeping", "enter": "sleeping", "exit": "awake"}[in.Action]
	if !known {
		fail(w, http.StatusBadRequest, "bad_action", "action takes enter or exit")
		return
	}
	c.SetAsleep(state == "sleeping")
	answer(w, http.StatusOK, struct {
		OK    bool   `json:"ok"`
		State string `json:"state"`
	}{true, state})
}

func (c routes) getVolume(w http.ResponseWriter, _ request) {
	volume, err := c.Volume()
	answerVolume(w, volume, err)
}

func (c routes) postVolume(w http.ResponseWriter, in request) {
	points := func(number *float64) int { return int(math.Round(min(max(*number, -100), 100))) }
	change := func(field string, given bool, apply func(Volume) Volume) {
		if !given {
			fail(w, http.StatusBadRequest, field+"_required", "this action needs "+field)
			return
		}
		volume, err := c.ChangeVolume(apply)
		answerVolume(w, volume, err)
	}
	switch in.Action {
	case "get":
		c.getVolume(w, in)
	case "", "set":
		change("percent", in.Percent != nil, func(Volume) Volume { return Volume{Percent: points(in.Percent)} })
	case "adjust":
		change("delta", in.Delta != nil, func(v Volume) Volume { return Volume{Percent: v.Percent + points(in.Delta)} })
	case "mute":
		change("muted", in.Muted != nil, func(v Volume) Volume { return Volume{Percent: v.Percent, Muted: *in.Muted} })
	default:
		fail(w, http.StatusBadRequest, "bad_action", "action takes set, adjust, mute or get")
	}
}

func answerVolume(w http.ResponseWriter, volume Volume, err error) {
	if errors.Is(err, ErrNotSaved) {
		fail(w, http.StatusInternalServerError, "not_saved", err.Error())
		return
	}
	if err != nil {
		fail(w, http.StatusInternalServerError, "no_sink", err.Error())
		return
	}
	answer(w, http.StatusOK, struct {
		OK bool `json:"ok"`
		Volume
	}{true, volume})
}

func (c routes) getMic(w http.ResponseWriter, _ request) {
	answer(w, http.StatusOK, struct {
		OK bool `json:"ok"`
		Mic
	}{true, c.Mic()})
}

func (c routes) postMic(w http.ResponseWriter, in request) {
	if in.Muted == nil {
		fail(w, http.StatusBadRequest, "muted_required", "muted takes true or false")
		return
	}
	if err := c.setMicMuted(*in.Muted); err != nil {
		fail(w, http.StatusInternalServerError, "not_saved", err.Error())
		return
	}
	c.getMic(w, in)
}

func (c routes) setMicMuted(muted bool) error {
	if setter, ok := c.Terminal.(micSetter); ok {
		return setter.SetMicMuted(muted)
	}
	c.MuteMic(muted)
	return nil
}

func (c routes) getScreen(w http.ResponseWriter, _ request) {
	w.Header().Set("Content-Type", "image/png")
	if err := c.WritePNG(w); err != nil {
		fail(w, http.StatusInternalServerError, "no_screen", err.Error())
	}
}

func (c routes) postDoctor(w http.ResponseWriter, in request) {
	if found, err := c.Terminal.(doctor).Examine(in.ctx); err != nil {
		fail(w, http.StatusServiceUnavailable, "busy", err.Error())
	} else {
		answer(w, http.StatusOK, found)
	}
}

func fail(w http.ResponseWriter, status int, code, message string) {
	answer(w, status, failure{Error: code, Message: message})
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
