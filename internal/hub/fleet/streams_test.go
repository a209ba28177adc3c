package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/platform/budget"
	"comstar/internal/protocol/callstream"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// offeringStreams pairs a terminal that answers "stream" on one, and never if the tool is "hang".
func (r *rig) offeringStreams() *Terminal {
	mux := http.NewServeMux()
	mux.HandleFunc("/", r.standIn)
	terminal.HelloRoute.Handle(mux, func(context.Context, terminal.Hello) (terminal.Welcome, error) {
		return terminal.Welcome{CallStreams: true}, nil
	})
	answer := func(ctx context.Context, request []byte) []byte {
		if strings.Contains(string(request), "hang") {
			<-ctx.Done()
		}
		return []byte(`{"jsonrpc":"2.0","id":1,"result":{"by":"stream"}}`)
	}
	mux.Handle(callstream.Path, callstream.Handler{Answer: answer, Budget: budget.NewAccount(budget.Bridge)})
	r.answering("/v1/", mux.ServeHTTP)
	return must.Get(r.Terminal("hall"))
}

func TestOnlySmallCallsOfTheTerminalsOwnToolsUseAStream(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		hall, own := r.offeringStreams(), terminal.MCPPath+terminal.Alias
		for _, c := range []struct {
			path     string
			size     int
			streamed bool
		}{{own, maxStreamed, true}, {own, maxStreamed + 1, false}, {terminal.MCPPath + "door", 50, false}} {
			arguments := json.RawMessage(fmt.Sprintf(`"%0*d"`, c.size-len(`{"name":"t","arguments":""}`), 0))
			result, err := hall.Call(t.Context(), c.path, tool.Call{Tool: "t", Arguments: arguments})
			if err != nil || strings.Contains(string(result), "stream") != c.streamed {
				t.Errorf("%+v: %s, %v", c, result, err)
			}
		}
	})
}

func TestALostLinkLeavesOnlyTheRunningCallInDoubt(t *testing.T) {
	for name, lose := range map[string]func(*rig){"cut": func(r *rig) { r.network.Cut() }, "silent": func(r *rig) { r.network.Stall() }} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				hall := r.offeringStreams()
				call := func(name string) error {
					_, err := hall.Call(t.Context(), terminal.MCPPath+terminal.Alias, tool.Call{Tool: name})
					return err
				}
				time.AfterFunc(time.Second, func() {
					if err := call("leave_an_idle_stream"); err != nil {
						t.Error(err)
					}
					lose(r)
				})
				if err := call("hang"); err == nil || rpc.Unsent(err) || !strings.Contains(err.Error(), "link to hall dropped") {
					t.Errorf("the running call: %v", err)
				}
				synctest.Wait()
				for _, stream := range []string{"idle", "new"} {
					if err := call("late"); !rpc.Unsent(err) {
						t.Errorf("a later call, whose stream is %s: %v", stream, err)
					}
				}
			})
		})
	}
}
