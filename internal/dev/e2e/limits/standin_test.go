package limits

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

// childArgument makes the test binary a hosted server on stdio.
const childArgument = "serve-stdio"

// A wish is what a caller asks of the stand-in server, as a tool's arguments or as a resource's URI.
type wish struct {
	Size     int    `json:"size,omitempty"`     // of the result
	Form     string `json:"form,omitempty"`     // "blocks" for many tiny ones, "error" for a JSON-RPC error
	Notes    int    `json:"notes,omitempty"`    // log messages and progress reports before the result
	NoteSize int    `json:"noteSize,omitempty"` // of each
	WorkMs   int    `json:"workMs,omitempty"`
	Framing  string `json:"framing,omitempty"` // over HTTP: "stream", "chunked", or none for a known length
}

type standInRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		URI       string
		Arguments wish
		Meta      struct{ ProgressToken json.RawMessage } `json:"_meta"`
	}
}

var letters = sync.OnceValue(func() []byte { return bytes.Repeat([]byte("x"), 17<<20) })

// answer sends the notifications and the response, each in parts.
func (r standInRequest) answer(send func(parts ...[]byte)) {
	w := r.Params.Arguments
	_ = json.Unmarshal([]byte(r.Params.URI), &w)
	time.Sleep(time.Duration(w.WorkMs) * time.Millisecond)
	for range w.Notes {
		start := `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"`
		if token := r.Params.Meta.ProgressToken; token != nil {
			start = fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1,"message":"`, token)
		}
		send([]byte(start), letters()[:w.NoteSize], []byte(`"}}`))
	}
	start, middle, end := `"result":{"isError":false,"content":[{"type":"text","text":"`, letters()[:w.Size], `"}]}`
	switch {
	case r.ID == nil:
		return
	case r.Method == "initialize":
		start, end = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"resources":{},"logging":{}}}`, ""
	case r.Method == "tools/list":
		size, _ := strconv.Atoi(os.Getenv("DESCRIPTION_SIZE"))
		start = `"result":{"tools":[{"name":"look","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"}},` +
			`{"name":"act","inputSchema":{"type":"object","description":"`
		middle, end = letters()[:size], `"}}]}`
	case w.Form == "blocks":
		start, middle, end = `"result":{"isError":true,"content":[`, bytes.Repeat([]byte("{},"), w.Size/3), `{}]}`
	case w.Form == "error":
		start, end = `"error":{"code":-32000,"message":"`, `"}`
	}
	send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%s`, r.ID, start), middle, []byte(end+"}"))
}

func serveStdio() {
	var writing sync.Mutex
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var request standInRequest
		_ = json.Unmarshal(line, &request)
		go request.answer(func(parts ...[]byte) {
			writing.Lock()
			defer writing.Unlock()
			for _, part := range append(parts, []byte("\n")) {
				_, _ = os.Stdout.Write(part)
			}
		})
	}
}

// serveRemote is the stand-in as a remote server, and at /device as a service's device.
func serveRemote(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/device") {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, `{"success":true}`)
		return
	}
	var request standInRequest
	if json.NewDecoder(r.Body).Decode(&request) != nil || request.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	framing := request.Params.Arguments.Framing
	request.answer(func(parts ...[]byte) {
		w.Header().Set("Content-Type", "application/json")
		switch framing {
		case "stream":
			w.Header().Set("Content-Type", "text/event-stream")
			parts = [][]byte{[]byte("data: "), parts[0], parts[1], parts[2], []byte("\n\n")}
		case "":
			w.Header().Set("Content-Length", strconv.Itoa(len(parts[0])+len(parts[1])+len(parts[2])))
		}
		for _, part := range parts {
			_, _ = w.Write(part)
		}
	})
}
