package terminal_test

import (
	"net/http"
	"testing"

	"comstar/internal/dev/rig"
)

func TestControlAndToolsShareOneState(t *testing.T) {
	t.Parallel()
	_, term, client := kitchen(t)
	for _, c := range []struct{ route, body, name, want string }{
		{"volume", `{"percent":250}`, "volume_get", `{"percent":100,"muted":false}`},
		{"volume", `{"action":"adjust","delta":-30}`, "volume_get", `{"percent":70,"muted":false}`},
		{"volume", `{"action":"mute","muted":true}`, "volume_get", `{"percent":70,"muted":true}`},
		{"sleep", ``, "sleep_status", `{"sleeping":true}`},
		{"sleep", `{"action":"exit"}`, "sleep_status", `{"sleeping":false}`},
	} {
		term.Post(c.route, c.body).Want(http.StatusOK)
		client.Call(c.name, nil).Is(c.want)
	}
}

func TestControlRefusals(t *testing.T) {
	t.Parallel()
	term := rig.NewTerminal(t)
	term.Start()
	for _, c := range []struct{ route, body, want string }{
		{"sleep", `{"action":"nap"}`, "bad_action"},
		{"sleep", `{`, "bad_json"},
		{"volume", ``, "percent_required"},
		{"volume", `{"action":"adjust"}`, "delta_required"},
		{"volume", `{"action":"mute"}`, "muted_required"},
		{"mic", `{}`, "muted_required"},
	} {
		if response := term.Post(c.route, c.body).Want(http.StatusBadRequest); !response.Has(`{"ok":false,"error":"` + c.want + `"}`) {
			t.Errorf("%s %s gave %s, want %s", c.route, c.body, response.Body, c.want)
		}
	}
	url := term.URL + "/control/sleep"
	rig.HTTP(t, http.MethodPut, url, "").Want(http.StatusMethodNotAllowed)
	rig.HTTP(t, http.MethodPost, url, "", "Origin: https://other.example").Want(http.StatusForbidden)
	rig.HTTP(t, http.MethodPost, url, "", "Host: other.example").Want(http.StatusForbidden)
	term.Get("sleep").Is(`{"ok":true,"sleeping":false}`)

	term.Restart(rig.Flags("--audio", "off"))
	if response := term.Get("volume").Want(http.StatusInternalServerError); !response.Has(`{"ok":false,"error":"no_sink"}`) {
		t.Errorf("with no speaker the volume is %s", response.Body)
	}
}
