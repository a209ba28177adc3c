package connect

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	"comstar/internal/hub/access"
	"comstar/internal/protocol/caller"
)

// maxListRequest is more than any tools/list request needs.
const maxListRequest = 4 << 10

// ForHomeAssistant simplifies the schemas in the tool lists that next answers with.
// Home Assistant drops a whole list if it cannot convert one of them.
func ForHomeAssistant(next access.Handler) access.Handler {
	return func(w http.ResponseWriter, r *http.Request, who caller.Caller) {
		body := &seenBody{ReadCloser: r.Body}
		r.Body = body
		next(&listWriter{ResponseWriter: w, request: body}, r, who)
	}
}

// A seenBody keeps the start of what is read from it.
type seenBody struct {
	io.ReadCloser
	start []byte
}

func (b *seenBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.start = append(b.start, p[:min(n, maxListRequest-len(b.start))]...)
	return n, err
}

func (b *seenBody) asksForTools() bool {
	var request struct{ Method string }
	return json.Unmarshal(b.start, &request) == nil && request.Method == "tools/list"
}

// A listWriter holds a tool list of known length back until it is whole, and passes any other answer on as it comes.
type listWriter struct {
	http.ResponseWriter
	request *seenBody
	size    int // of the list; 0 for another answer
	list    []byte
}

func (w *listWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *listWriter) WriteHeader(status int) {
	if status == http.StatusOK && w.request.asksForTools() {
		w.size, _ = strconv.Atoi(w.Header().Get("Content-Length"))
		w.Header().Del("Content-Length")
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *listWriter) Write(p []byte) (int, error) {
	if w.size <= 0 {
		return w.ResponseWriter.Write(p)
	}
	w.list = append(w.list, p...)
	if len(w.list) < w.size {
		return len(p), nil
	}
	simple := simplifyList(w.list)
	w.list, w.size = nil, 0
	_, err := w.ResponseWriter.Write(simple)
	return len(p), err
}

// simplifyList returns anything but a list of tools as it is.
func simplifyList(response []byte) []byte {
	type members = map[string]json.RawMessage
	var message, result members
	var tools []members
	if json.Unmarshal(response, &message) != nil || json.Unmarshal(message["result"], &result) != nil ||
		json.Unmarshal(result["tools"], &tools) != nil {
		return response
	}
	for _, listing := range tools {
		decoder := json.NewDecoder(bytes.NewReader(listing["inputSchema"]))
		decoder.UseNumber()
		var schema any
		if decoder.Decode(&schema) == nil {
			listing["inputSchema"], _ = json.Marshal(simplifySchema(schema))
		}
	}
	result["tools"], _ = json.Marshal(tools)
	message["result"], _ = json.Marshal(result)
	simple, _ := json.Marshal(message)
	return simple
}
