//go:build unix

package hosted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// serveRemote is a remote server with sessions. It offers each request to special first, which says whether it has answered.
func serveRemote(t *testing.T, special func(http.ResponseWriter, *http.Request, rpc.Message) bool) (config string) {
	var sessions atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message rpc.Message
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &message)
		switch {
		case special(w, r, message):
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case message.ID == nil:
			w.WriteHeader(http.StatusAccepted)
		default:
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Mcp-Session-Id", fmt.Sprint(sessions.Add(1)))
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":"2025-11-25","capabilities":{},"tools":[]}}`, message.ID)
		}
	}))
	t.Cleanup(web.Close)
	return "streamable_http:\n  url: " + web.URL + "\n"
}

func TestACallThatARemoteServerRanIsNeitherResentNorUnavailable(t *testing.T) {
	for name, afterActing := range map[string]func(http.ResponseWriter){
		"the connection drops": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"303":                  func(w http.ResponseWriter) { w.WriteHeader(http.StatusSeeOther) },
		"404":                  func(w http.ResponseWriter) { http.Error(w, "no such recipient", http.StatusNotFound) },
		"408":                  func(w http.ResponseWriter) { w.WriteHeader(http.StatusRequestTimeout) },
		"400":                  func(w http.ResponseWriter) { http.Error(w, "the tool broke the session", http.StatusBadRequest) },
	} {
		t.Run(name, func(t *testing.T) {
			var acts atomic.Int32
			b := start(t, serveRemote(t, func(w http.ResponseWriter, _ *http.Request, message rpc.Message) bool {
				switch message.Method {
				case "ping":
					http.Error(w, "no such session", http.StatusBadRequest)
				case "tools/call":
					acts.Add(1)
					afterActing(w)
				default:
					return false
				}
				return true
			})+"  headers: {Idempotency-Key: fixed}")
			<-b.members[0].attempted // so that the call reuses a connection
			_, err := b.call(t.Context(), tool.Call{Tool: "send"})
			if fault := tool.Explain(err, tool.Traits{}); fault.Code != tool.Unknown || acts.Load() != 1 {
				t.Errorf("%d actions, and %s: %s", acts.Load(), fault.Code, fault)
			}
		})
	}
}

func TestACallThatADeadChildNeverGotGoesToTheNext(t *testing.T) {
	b := start(t, standInCommand())
	b.waitTools("p_last p_who ")
	b.makeFIFO()
	first := b.want("resident", "deafen", "")
	if who := b.want("resident", "who", ""); strings.HasPrefix(who, first) || strings.Contains(who, "code") {
		t.Errorf("the child was %s, and the call gave %s", first, who)
	}
}

func TestADeadGrantDoesNotClaimThatNothingRan(t *testing.T) {
	for config, want := range map[string]tool.Code{"": tool.DeviceError, "read_only: [last]": tool.Unavailable} {
		t.Run(string(want), func(t *testing.T) {
			b := start(t, standInCommand()+"requires_tokens: true\n"+config)
			b.waitTools("p_last p_who ")
			b.accounts.Store("ada", "adas")
			result, err := b.call(t.Context(), tool.Call{Caller: caller.Caller{User: "ada"}, Tool: "last"})
			if fault := result.Fault(); err != nil || fault.Code != want || fault.Message != "expired" {
				t.Errorf("got %s, %v", result, err)
			}
		})
	}
}
