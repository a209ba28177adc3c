package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"

	"comstar/internal/dev/wait"
)

// operate sends a command to the hub's operator socket, as `comstar` would. It is for setting up and polling,
// where starting a program under the race detector each time is costly. Importing package operator would link
// the whole hub into every test.
func (h *Hub) operate(command string, in, out any) {
	h.t.Helper()
	folder, err := os.Open(h.dataFolder())
	check(h.t, err)
	defer folder.Close()
	socket := fmt.Sprintf("/proc/self/fd/%d/hub.sock", folder.Fd()) // the folder's own path can be too long for a socket
	client := http.Client{Timeout: wait.Patience, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	request, err := json.Marshal(in)
	check(h.t, err)
	response, err := client.Post("http://hub/"+command, "application/json", bytes.NewReader(request))
	check(h.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(h.t, err)
	Response{Object{answer, h.t}, response.StatusCode, response.Header}.Want(http.StatusOK).Decode(out)
}

// dataFolder is Data, unless an [Env] option has named another.
func (h *Hub) dataFolder() (dir string) {
	for _, variable := range h.settings.env {
		if value, ok := strings.CutPrefix(variable, "COMSTAR_DATA="); ok {
			dir = value
		}
	}
	return dir
}
