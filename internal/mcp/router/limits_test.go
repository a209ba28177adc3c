package router

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

func callOf(name string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"shop_` + name + `"}}`
}

// A stalledBody never arrives.
type stalledBody <-chan struct{}

func (b stalledBody) Read(p []byte) (int, error) {
	<-b
	return iotest.ErrReader(context.Canceled).Read(p)
}

func TestOneTokensFloodStopsAtItsQuota(t *testing.T) {
	for _, c := range []struct {
		method, body string
		stalled      int64 // the length of a body that never arrives
		limit        int
		refusal      string
		alarmPasses  bool // from the same token
	}{
		{"POST", callOf("look"), 0, maxCalls, "256 calls", true},
		{"GET", "", 0, maxStreams, "too many streams", true},
		{"POST", callOf("alarm"), 0, maxRequests, "1024 requests", false},
		{"POST", "", 16 << 10, maxArriving, "still arriving", false},
		{"POST", "", -1, maxArriving, "still arriving", false},
		{"POST", "", rpc.MaxRequest, maxArriving, "still arriving", false},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := hung("shop", "look")
			p.Tools = append(p.Tools, tool.Spec{Name: "alarm", Traits: tool.Traits{Urgent: true}}.Listing())
			r, flood := newRouter(p), caller.Caller{Token: "flood"}
			ctx, stop := context.WithCancel(t.Context())
			var open sync.WaitGroup
			// refusal is empty if the request is taken, and so stays open.
			refusal := func(who caller.Caller, method, body string, stalled int64) string {
				w, request := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, method, "/mcp", strings.NewReader(body))
				if stalled != 0 {
					request = httptest.NewRequestWithContext(ctx, method, "/mcp", stalledBody(ctx.Done()))
					request.ContentLength = stalled
				}
				request.Header.Set("Content-Type", "application/json")
				request.Header.Set("Mcp-Session-Id", "s")
				var ended atomic.Bool
				open.Go(func() { r.Serve(w, request, who); ended.Store(true) })
				if synctest.Wait(); ended.Load() {
					return fmt.Sprint(w.Code, w.Body)
				}
				return ""
			}
			for i := range c.limit {
				if got := refusal(flood, c.method, c.body, c.stalled); got != "" {
					t.Errorf("%+v: request %d got %s", c, i+1, got)
					break
				}
			}
			if got := refusal(flood, c.method, c.body, c.stalled); !strings.Contains(got, c.refusal) {
				t.Errorf("%+v: one too many got %q", c, got)
			}
			if got := refusal(caller.Caller{Token: "other"}, c.method, c.body, c.stalled); got != "" {
				t.Errorf("%+v: another token got %s", c, got)
			}
			if got := refusal(flood, "POST", callOf("alarm"), 0); (got == "") != c.alarmPasses {
				t.Errorf("%+v: an alarm got %q", c, got)
			}
			stop()
			open.Wait()
			if held := len(r.calls.held) + len(r.streams.held) + len(r.requests.held) + len(r.arriving.held) + r.budgets.Of("flood").Held(); held != 0 {
				t.Errorf("%+v: %d quotas are still held", c, held)
			}
		})
	}
}

func TestARoomCannotInventNamesForEver(t *testing.T) {
	names, _ := LoadNames(nil, nil)
	p := &Provider{ID: "p", Room: "hall"}
	for i := range maxNamesPerRoom + 1 {
		p.Tools = append(p.Tools, tool.Listing{Name: fmt.Sprint(i)})
	}
	routes, _ := names.assign([]*Provider{p, {ID: "p", Room: "den", Tools: p.Tools[:1]}})
	if _, other := routes["den_p_0"]; !other || len(routes) != maxNamesPerRoom+1 {
		t.Errorf("%d names; the other room has its own: %v", len(routes), other)
	}
}

func TestAStalledUploadShutsOutOnlyLargeRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, who := newRouter(), caller.Caller{Token: "flood"}
		post := func(body io.Reader, length int64) int {
			w, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/mcp", body)
			request.ContentLength = length
			request.Header.Set("Content-Type", "application/json")
			r.Serve(w, request, who)
			return w.Code
		}
		go post(stalledBody(t.Context().Done()), rpc.MaxRequest)
		synctest.Wait()
		const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
		large, small := post(strings.NewReader(""), rpc.MaxRequest), post(strings.NewReader(ping), int64(len(ping)))
		if large != 429 || small != 200 {
			t.Errorf("a large request got %d, and a small one %d", large, small)
		}
	})
}
