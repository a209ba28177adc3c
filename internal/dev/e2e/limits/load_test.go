package limits

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

const notesService = `
name: notes
version: "1.0"
methods:
  - name: add
    description: Add notes.
    side_effect: true
    idempotent: false
    input:
      text: {type: string, required: false}
      rows: {type: list, required: false, items: {count: {type: int, required: false}}}
    output:
      success: {type: bool}
`

// A home has a hub and a terminal in "den". Each hosts the stand-in as "child" and "remote", and runs the service "notes".
type home struct {
	*rig.Hub
	t     *testing.T
	den   *rig.Terminal
	token string
}

// newHome's options are the hub's.
func newHome(t *testing.T, options ...rig.Option) *home {
	remote := httptest.NewServer(http.HandlerFunc(serveRemote))
	t.Cleanup(remote.Close)
	config := func(onHub bool) rig.Option {
		files := map[string]string{
			"agent.yaml": fmt.Sprintf("overlay: .\nmcp: {services: [{path: notes.yaml, backend: {type: http, url: %q}}]}", remote.URL+"/device"),
			"notes.yaml": notesService,
			"mcp_providers/child.yaml": fmt.Sprintf("id: child\ncommand: [%q, %s]\nenv_from: [DESCRIPTION_SIZE]",
				must.Get(os.Executable()), childArgument),
			"mcp_providers/remote.yaml": fmt.Sprintf("id: remote\nstreamable_http: {url: %q}", remote.URL),
		}
		if onHub {
			files["skills/note.yaml"] = `handler: {type: deterministic, service: notes, method: add, parameter_mapping: {text: "{entities.text}"}}`
		}
		return rig.Flags("--config", filepath.Join(rig.Files(t, files), "agent.yaml"))
	}
	h := &home{Hub: rig.StartHub(t, append(options, config(true))...), t: t}
	h.den = h.AddTerminal("den", config(false))
	h.token = h.Token("resident")
	client := h.Connect("/mcp", h.Token("setup"))
	wait.For(t, "every tool to be listed", func() bool {
		names := client.Names()
		missing := func(name string) bool { return !slices.Contains(names, name) }
		return !slices.ContainsFunc([]string{"child_act", "remote_act", "den_child_act", "den_remote_act", "den_notes_add"}, missing)
	})
	return h
}

func request(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
}

func call(name, arguments string) string {
	return request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments))
}

func (w wish) String() string { return string(must.Get(json.Marshal(w))) }

// keys is an object of this many members.
func keys(count int) string {
	members := make([]string, count)
	for i := range members {
		members[i] = fmt.Sprintf(`"k%d":0`, i)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func list(item string, count int) string {
	return "[" + strings.Repeat(item+",", count-1) + item + "]"
}

func tinyHeaders(count int) (headers []string) {
	for i := range count {
		headers = append(headers, fmt.Sprintf("%x: ", i))
	}
	return headers
}

// A habit is what a client does with its answer.
type habit int

const (
	reads   habit = iota
	stalls        // reads only the start, and keeps the connection until the test ends
	hangsUp       // after the start
)

// outcomes counts how requests ended: "ok", "done, dropped", an error's code or an HTTP status.
type outcomes map[string]int

func (o outcomes) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(o)) {
		parts = append(parts, fmt.Sprintf("%d %s", o[name], name))
	}
	return strings.Join(parts, "; ")
}

// flood sends one request many times at once, and returns when each has the start of its answer, or all of it.
func (h *home) flood(count int, path, body string, habit habit, headers ...string) outcomes {
	var mu sync.Mutex
	var sending sync.WaitGroup
	got := outcomes{}
	for range count {
		sending.Go(func() {
			outcome := h.send(h.head(http.MethodPost, path, len(body), headers...), body, habit)
			mu.Lock()
			defer mu.Unlock()
			got[outcome]++
		})
	}
	sending.Wait()
	return got
}

func (h *home) head(method, path string, length int, headers ...string) string {
	lines := append([]string{
		method + " " + path + " HTTP/1.1", "Host: " + h.Address(), "Authorization: Bearer " + h.token,
		"Content-Type: application/json", "Accept: application/json, text/event-stream", fmt.Sprint("Content-Length: ", length),
	}, headers...)
	return strings.Join(lines, "\r\n") + "\r\n\r\n"
}

// dial returns a connection that lasts until the test ends.
func (h *home) dial() net.Conn {
	conn := must.Get(net.Dial("tcp", h.Address()))
	h.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(2 * time.Minute))
	return conn
}

var codePattern = regexp.MustCompile(`"code\\?":\\?"?([A-Z_]+|-\d+)`)

func (h *home) send(head, body string, habit habit) (outcome string) {
	conn := h.dial()
	if habit != stalls {
		defer conn.Close()
	}
	go func() { // a refusal may come before the body is read; closing the connection ends this
		_, _ = io.Copy(conn, io.MultiReader(strings.NewReader(head), strings.NewReader(body)))
	}()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // its connection is closed
	if err != nil {
		return "closed"
	}
	start, err := io.ReadAll(io.LimitReader(response.Body, 2<<10))
	if err == nil && habit == reads {
		_, err = io.Copy(io.Discard, response.Body)
	}
	code := codePattern.FindSubmatch(start)
	switch {
	case strings.Contains(string(start), `effect\":\"yes`):
		return "done, dropped"
	case code != nil:
		return string(code[1])
	case response.StatusCode != http.StatusOK:
		return fmt.Sprint("HTTP ", response.StatusCode)
	case err != nil:
		return "cut short"
	}
	return "ok"
}
