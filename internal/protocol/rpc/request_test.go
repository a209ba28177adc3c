package rpc

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"pgregory.net/rapid"
)

func TestParseRefusals(t *testing.T) {
	for body, want := range map[string]int{
		``:     mcp.PARSE_ERROR,
		`{"a"`: mcp.PARSE_ERROR,
		`null`: mcp.INVALID_REQUEST,
		`[{"jsonrpc":"2.0","id":1,"method":"ping"}]`:                mcp.INVALID_REQUEST,
		`{"jsonrpc":"1.0","id":1,"method":"ping"}`:                  mcp.INVALID_REQUEST,
		`{"jsonrpc":"2.0","id":null,"method":"ping"}`:               mcp.INVALID_REQUEST,
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`:                 mcp.INVALID_REQUEST,
		`{"jsonrpc":"2.0"}`:                                         mcp.INVALID_REQUEST,
		`{"jsonrpc":"2.0","id":1,"method":"a","params":[]}`:         mcp.INVALID_PARAMS,
		`{"jsonrpc":"2.0","id":1,"method":"a","params":{"name":1}}`: mcp.INVALID_PARAMS,
	} {
		if _, refusal := Parse([]byte(body)); refusal == nil || refusal.Code != want {
			t.Errorf("%s: got %+v, want code %d", body, refusal, want)
		}
	}
}

func TestIDAndArgumentsKeepTheirBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id, _ := json.Marshal(rapid.OneOf(rapid.Int64().AsAny(), rapid.String().AsAny()).Draw(t, "id"))
		arguments, _ := json.Marshal(rapid.MapOf(rapid.String(), rapid.Uint64()).Draw(t, "arguments"))
		request, refusal := Parse([]byte(`{"jsonrpc":"2.0","id": ` + string(id) + `,"method":"tools/call","params":{"name":"a","arguments":` + string(arguments) + `}}`))
		if refusal != nil || !bytes.Equal(request.Arguments, arguments) {
			t.Fatalf("got %s and %v", request.Arguments, refusal)
		}
		if got := Members(request.Response(json.RawMessage("{}"), nil))["id"]; !bytes.Equal(got, id) {
			t.Fatalf("the answer's id is %s", got)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":-1e3,"method":"tools/call","params":{"name":"a","arguments":{}}}`)
	f.Add(`{"jsonrpc":"2.0","id":"a","method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`)
	f.Add(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	f.Add(`{"id":[`)
	f.Fuzz(func(t *testing.T, body string) {
		request, refusal := Parse([]byte(body))
		var answer []byte
		switch {
		case refusal != nil:
			answer = request.Response(nil, refusal)
		case request.ID != nil:
			answer = request.Response(json.RawMessage("{}"), nil)
		default:
			return
		}
		if members := Members(answer); members["id"] == nil || (members["error"] == nil) != (refusal == nil) {
			t.Fatalf("the answer is %s", answer)
		}
	})
}

func FuzzSplitBatch(f *testing.F) {
	f.Add(`[{"jsonrpc":"2.0","id":1,"method":"ping"},null,[]]`)
	f.Add(` [`)
	f.Fuzz(func(t *testing.T, body string) {
		messages, _ := SplitBatch([]byte(body), "")
		for _, message := range messages {
			if request, refusal := ParseBatched(message); refusal != nil && !json.Valid(request.Response(nil, refusal)) {
				t.Fatalf("the answer to %s is not JSON", message)
			}
		}
	})
}
