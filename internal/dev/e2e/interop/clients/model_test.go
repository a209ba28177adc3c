//go:build interop

package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// An object is JSON whose shape is a model API's business.
type object = map[string]any

// A wire is one API's way to hold a conversation.
type wire struct {
	history string                   // the request's member that lists the turns
	isCall  func(part object) bool   // whether a part of a turn is the model's own call
	picture func(part object) string // the PNG in base64, if a model would see the part as one
	call    func(id, name string, args object) []object
	finish  func() []object
}

// A plan gives the call that follows these answers, or false at the end.
type plan func([]answer) (step, bool)

// scripted is the plan that follows the house's steps.
func (h *house) scripted(answers []answer) (step, bool) {
	if len(answers) >= len(h.steps) {
		return step{}, false
	}
	return h.steps[len(answers)], true
}

// A model makes a plan's calls, one to a request, and keeps what it is sent.
type model struct {
	URL  string
	next plan

	mu      sync.Mutex
	first   string // the text of the first request that offered comstar's tools
	answers []answer
}

// startModel serves a wire. Prefix is what the client puts before the name of each of comstar's tools.
func startModel(t *testing.T, next plan, w wire, prefix string) *model {
	m := &model{next: next}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		var request object
		body, _ := io.ReadAll(r.Body)
		if json.Unmarshal(body, &request) != nil || request[w.history] == nil {
			http.NotFound(out, r)
			return
		}
		out.Header().Set("Content-Type", "text/event-stream")
		for _, event := range m.reply(w, prefix, request) {
			if event["type"] != nil {
				fmt.Fprintf(out, "event: %s\n", event["type"])
			}
			fmt.Fprintf(out, "data: %s\n\n", encode(event))
		}
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

func (m *model) reply(w wire, prefix string, request object) []object {
	if !strings.Contains(encode(request["tools"]), prefix+"volume_set") {
		return w.finish() // a client also asks for a title, and the like
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.first == "" {
		m.first = w.read(request).text
	}
	m.answers = w.answers(request)
	next, more := m.next(m.answers)
	if !more {
		return w.finish()
	}
	return w.call(fmt.Sprintf("call_%d", len(m.answers)), prefix+next.tool, next.arguments())
}

func (m *model) heard() (first string, answers []answer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.first, m.answers
}

// answers returns what follows each of the model's calls.
func (w wire) answers(request object) (answers []answer) {
	var after [][]any
	turns, _ := request[w.history].([]any)
	for _, turn := range turns {
		called := false
		walk(turn, func(value any) {
			part, _ := value.(object)
			called = called || w.isCall(part)
		})
		if called {
			after = append(after, nil)
		} else if len(after) > 0 {
			after[len(after)-1] = append(after[len(after)-1], turn)
		}
	}
	for _, turns := range after {
		answers = append(answers, w.read(turns))
	}
	return answers
}

// read gathers every string, and every picture.
func (w wire) read(turns any) (got answer) {
	walk(turns, func(value any) {
		switch value := value.(type) {
		case string:
			got.text += value + "\n"
		case object:
			if picture := w.picture(value); picture != "" {
				got.pictures = append(got.pictures, picture)
			}
		}
	})
	return got
}

func walk(value any, visit func(any)) {
	visit(value)
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			walk(item, visit)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(value[key], visit)
		}
	}
}

// text returns the string at a path, or "".
func text(value any, path ...string) string {
	for _, key := range path {
		members, _ := value.(object)
		value = members[key]
	}
	found, _ := value.(string)
	return found
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
