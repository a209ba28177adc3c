package router

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
	"comstar/internal/service/operation"
)

// journalled runs a test in fake time, on a router with a journal.
func journalled(t *testing.T, p *Provider, test func(*Router)) {
	synctest.Test(t, func(t *testing.T) {
		r := newRouter(p)
		var err error
		if r.Operations, err = operation.Open(t.TempDir(), slog.New(slog.DiscardHandler)); err != nil {
			t.Fatal(err)
		}
		defer r.Operations.Close()
		test(r)
	})
}

// speaker is client.terminal, with tools that take this long.
func speaker(takes time.Duration, calls *atomic.Int32) *Provider {
	return &Provider{
		ID: terminal.ID, OwnNames: true, Tools: []tool.Listing{terminal.Speak.Listing(), terminal.ListenTool.Listing()},
		Call: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			calls.Add(1)
			select {
			case <-time.After(takes):
				return tool.Success(struct{ OK bool }{true}), nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		},
	}
}

func codeOf(ctx context.Context, r *Router, name string) tool.Code {
	result, _ := r.Call(ctx, tool.Call{Caller: caller.Operator(), Tool: name})
	if fault := result.Fault(); fault != nil {
		return fault.Code
	}
	return ""
}

func TestTheLongestSpeechHasTimeToEnd(t *testing.T) {
	journalled(t, speaker(3*time.Minute, new(atomic.Int32)), func(r *Router) {
		if code := codeOf(context.Background(), r, "speak"); code != "" {
			t.Errorf("got %s", code)
		}
	})
}

func TestADoubtAboutASoundLapses(t *testing.T) {
	var calls atomic.Int32
	journalled(t, speaker(5*time.Second, &calls), func(r *Router) {
		for _, name := range []string{"speak", "listen"} {
			ctx, hangUp := context.WithCancel(context.Background())
			time.AfterFunc(time.Second, hangUp)
			codeOf(ctx, r, name)
		}
		if speak, listen := codeOf(context.Background(), r, "speak"), codeOf(context.Background(), r, "listen"); speak != tool.Unknown || listen != "" {
			t.Errorf("speak gave %q, and listen %q", speak, listen)
		}
		time.Sleep(12 * time.Minute)
		doubts, _ := r.Operations.Journal().Unknown()
		if code := codeOf(context.Background(), r, "speak"); code != "" || len(doubts) != 0 || calls.Load() != 4 {
			t.Errorf("got %q after %d calls, with %d doubts", code, calls.Load(), len(doubts))
		}
	})
}

// Otherwise one lost answer would refuse every later timer of that length, or step of the volume.
func TestADoubtAboutAnyOfATerminalsToolsLapses(t *testing.T) {
	specs := slices.Concat(terminal.Specs(), terminal.HubSpecs())
	for _, spec := range slices.DeleteFunc(specs, func(s tool.Spec) bool { return s.Repeatable() || s.Hears }) {
		var calls atomic.Int32
		p := speaker(time.Hour, &calls)
		p.Tools = []tool.Listing{spec.Listing()}
		journalled(t, p, func(r *Router) {
			for range 2 {
				if code := codeOf(context.Background(), r, spec.Name); code != tool.Unknown || calls.Load() != 1 {
					t.Errorf("%s gave %q after %d calls", spec.Name, code, calls.Load())
				}
			}
			time.Sleep(12 * time.Minute)
			if codeOf(context.Background(), r, spec.Name); calls.Load() != 2 {
				t.Errorf("%s is still refused", spec.Name)
			}
		})
	}
}

func TestAForwardedSideEffectIsFollowedToItsAnswer(t *testing.T) {
	const answer = `{"jsonrpc":"2.0","id":1,"result":{"content":[]}}`
	p := hung("mail", "send")
	p.Kind = Hosted
	p.Upstream = func(_ caller.Caller, request *http.Request) (*http.Response, error) {
		stream := "id: 7\nretry: 50\ndata:\n\n"
		if request.Header.Get("Last-Event-Id") == "7" {
			stream = "id: 8\ndata: " + answer + "\n\n"
		}
		header := http.Header{"Content-Type": {"text/event-stream"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(stream))}, nil
	}
	journalled(t, p, func(r *Router) {
		got := serve(context.Background(), r, caller.Operator(), http.MethodPost, "/mcp/mail", rawCall("send")).Body.String()
		ops, _ := r.Operations.Journal().Recent(1)
		if !strings.HasSuffix(got, "id: 8\ndata: "+answer+"\n\n") || len(ops) != 1 || ops[0].State != journal.Committed {
			t.Errorf("the client got %q, and the journal %+v", got, ops)
		}
	})
}

func TestACancelledSideEffectHasAMomentToEnd(t *testing.T) {
	for takes, want := range map[time.Duration]journal.State{2 * time.Second: journal.Committed, 20 * time.Second: journal.Unknown} {
		p := speaker(takes, new(atomic.Int32))
		p.Tools = []tool.Listing{terminal.VolumeAdjust.Listing()}
		journalled(t, p, func(r *Router) {
			post := func(body string) {
				request := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(body))
				request.Header = http.Header{"Content-Type": {"application/json"}, "Mcp-Session-Id": {"s"}}
				r.Serve(httptest.NewRecorder(), request, caller.Operator())
			}
			time.AfterFunc(time.Second, func() { post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`) })
			post(rawCall("volume_adjust"))
			if ops, _ := r.Operations.Journal().Recent(1); len(ops) != 1 || ops[0].State != want {
				t.Errorf("one that takes %s left %+v", takes, ops)
			}
		})
	}
}

func rawCall(name string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `"}}`
}
