//go:build unix

package hosted

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/wait"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
)

// statelessStandIn speaks only revision 2026-07-28. It ends its first two subscriptions
// to the tools, each in its own way, and renames its tool while none is open.
func statelessStandIn() {
	send := func(format string, args ...any) { fmt.Printf(`{"jsonrpc":"2.0",`+format+"}\n", args...) }
	listens := 0
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r rpc.Message
		_ = json.Unmarshal(lines.Bytes(), &r)
		switch r.Method {
		case "server/discover":
			send(`"id":%s,"result":{"capabilities":{"tools":{}}}`, r.ID)
		case "tools/list":
			send(`"id":%s,"result":{"tools":[{"name":"v%d","inputSchema":{"type":"object"}}]}`, r.ID, listens)
		case "subscriptions/listen":
			send(`"method":"notifications/subscriptions/acknowledged","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":%s}}`, r.ID)
			if strings.Contains(string(r.Params), `"resourceSubscriptions":["note:"]`) {
				send(`"method":"notifications/resources/updated","params":{"uri":"note:"}`)
				continue
			}
			listens++
			switch listens {
			case 1:
				send(`"id":%s,"result":{}`, r.ID)
			case 2:
				send(`"method":"notifications/cancelled","params":{"requestId":%s}`, r.ID)
			}
		default:
			if r.ID != nil {
				send(`"id":%s,"error":{"code":-32601,"message":"no"}`, r.ID)
			}
		}
	}
}

func statelessCommand() string { return strings.Replace(standInCommand(), "stand-in", "stateless", 1) }

func TestAStatelessSubscriptionIsOpenedAgain(t *testing.T) {
	start(t, statelessCommand()).waitTools("p_v3 ")
}

func TestAStatelessChildsResourcesCanBeFollowed(t *testing.T) {
	b := start(t, statelessCommand())
	b.waitFor(b.listen(caller.Caller{User: "ada"}, "note:"), "resources/updated", 1)
}

func TestARemoteStreamIsOpenedAgain(t *testing.T) {
	for name, status := range map[string]int{"still held": http.StatusConflict, "session lost": http.StatusNotFound} {
		t.Run(name, func(t *testing.T) {
			var streams atomic.Int32
			start(t, serveRemote(t, func(w http.ResponseWriter, r *http.Request, message rpc.Message) bool {
				if message.Method == "ping" {
					w.WriteHeader(status)
					return true
				}
				if r.Method != http.MethodGet {
					return false
				}
				w.Header().Set("Content-Type", "text/event-stream")
				switch streams.Add(1) {
				case 1: // ends at once
				case 2:
					w.WriteHeader(status)
				default:
					<-r.Context().Done()
				}
				return true
			}))
			wait.For(t, "a third stream", func() bool { return streams.Load() >= 3 })
		})
	}
}

func TestASubscriptionOutlivesAReload(t *testing.T) {
	self, _ := os.Executable()
	edition := func(name string) string {
		return fmt.Sprintf("stdio: {command: %q, args: [stand-in], env: {EDITION: %s}}", self, name)
	}
	b := start(t, edition("first"))
	heard := b.listen(caller.Caller{User: "ada"}, "note:")
	b.waitFor(heard, "note:/first", 1)
	edited, _ := load(t, "id: p\n"+edition("second"))
	b.Apply([]Spec{edited})
	b.waitFor(heard, "note:/second", 1)
}
