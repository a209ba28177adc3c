package rig

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"comstar/internal/dev/wait"
)

// An Object is some JSON that a program answered.
type Object struct {
	Body []byte

	t testing.TB
}

// Decode fills in a value.
func (o Object) Decode(into any) {
	o.t.Helper()
	if err := json.Unmarshal(o.Body, into); err != nil {
		o.t.Fatalf("%v in %.500s", err, o.Body)
	}
}

// Is requires exactly this JSON, in any order.
func (o Object) Is(want string) {
	o.t.Helper()
	var got, wanted any
	check(o.t, json.Unmarshal([]byte(want), &wanted))
	if json.Unmarshal(o.Body, &got) != nil || !reflect.DeepEqual(got, wanted) {
		o.t.Errorf("got %.500s, want %s", o.Body, want)
	}
}

// Has reports whether the object has all the members of this JSON object.
func (o Object) Has(members string) bool {
	o.t.Helper()
	var got, wanted map[string]any
	check(o.t, json.Unmarshal([]byte(members), &wanted))
	_ = json.Unmarshal(o.Body, &got)
	for name, want := range wanted {
		if value, ok := got[name]; !ok || !reflect.DeepEqual(value, want) {
			return false
		}
	}
	return true
}

// A Response is an HTTP answer, read to its end.
type Response struct {
	Object
	Status int
	Header http.Header
}

// Want requires this status.
func (r Response) Want(status int) Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("got HTTP %d, want %d: %.500s", r.Status, status, r.Body)
	}
	return r
}

// HTTP makes one request. Each header is "Name: value".
func HTTP(t testing.TB, method, url, body string, headers ...string) Response {
	t.Helper()
	response := Open(t, method, url, body, headers...) //nolint:bodyclose // closed by Open's cleanup
	data, err := io.ReadAll(response.Body)
	check(t, err)
	return Response{Object{data, t}, response.StatusCode, response.Header}
}

// Open is HTTP for an answer that is a stream. Reading it fails after [Patience].
func Open(t testing.TB, method, url, body string, headers ...string) *http.Response {
	t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	check(t, err)
	request.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	client := http.Client{Timeout: wait.Patience, Transport: &http.Transport{DisableKeepAlives: true, ExpectContinueTimeout: wait.Patience}}
	response, err := client.Do(request)
	check(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// Post sends a body to one of the hub's paths, with a bearer token.
func (h *Hub) Post(path, token, body string, headers ...string) Response {
	h.t.Helper()
	return HTTP(h.t, http.MethodPost, h.URL+path, body,
		append([]string{"Authorization: Bearer " + token, "Accept: application/json, text/event-stream"}, headers...)...)
}
