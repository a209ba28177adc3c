package console

import (
	"net/http"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
)

func TestARoomListsItsTimers(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	hub.AddTerminal("kitchen")
	hub.Connect("/mcp", hub.Token("resident")).Call("timer_set", rig.Args{"at": "7:30 pm", "name": "<b>tea"}).OK()
	cookie, _ := logIn(t, hub, hub.Run("console").OK())
	page := rig.HTTP(t, http.MethodGet, hub.URL+"/console/", "", cookie).Want(http.StatusOK)
	if body := string(page.Body); !strings.Contains(body, "&lt;b&gt;tea: running, due 2") || !strings.Contains(body, " 19:30:00<") {
		t.Errorf("the page is:\n%s", body)
	}
}
