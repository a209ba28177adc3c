package router

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"comstar/internal/hub/hubdb"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

func newRouter(providers ...*Provider) *Router {
	names, _ := LoadNames(nil, nil)
	r := New(names, slog.New(slog.DiscardHandler))
	r.Replace("test", providers...)
	r.SetPolicy(Policy{Slow: []string{"media_*", "shop_bulk_*"}, Agents: map[string]Agent{
		"voice": {Providers: []string{"shop", "media_scan", "media.player"}, Conversational: true},
		"batch": {Providers: []string{"shop"}},
	}})
	return r
}

// hung makes a provider that never answers. A tool called look is read-only, and one called set idempotent.
func hung(id string, names ...string) *Provider {
	p := &Provider{ID: ID(id), Call: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}}
	for _, name := range names {
		p.Tools = append(p.Tools, tool.Spec{Name: name, Traits: tool.Traits{ReadOnly: name == "look", Idempotent: name == "set"}}.Listing())
	}
	return p
}

func TestWhoGetsWhatAndForHowLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		terminal, lobby, unsent := hung("client.terminal", "beep"), hung("lobby", "look"), hung("away", "buy")
		terminal.GuestAllowed, lobby.GuestAllowed = true, true
		unsent.Call = func(context.Context, tool.Call) (tool.Result, error) {
			return nil, &rpc.NotSent{Cause: rpc.Errorf(-32603, "no handshake")}
		}
		r := newRouter(hung("Shop", "look", "set", "buy", "bulk.buy"), hung("media_scan", "look"), hung("media.player", "look"), terminal, lobby, unsent)
		owner, guest, voice := caller.Caller{}, caller.Caller{Guest: true}, caller.Caller{Agent: "voice"}
		for _, c := range []struct {
			who  caller.Caller
			tool string
			code tool.Code
			took time.Duration
		}{
			{owner, "Shop_look", tool.Timeout, 30 * time.Second},
			{owner, "Shop_set", tool.Timeout, 30 * time.Second},
			{owner, "Shop_buy", tool.Unknown, 30 * time.Second},
			{owner, "Shop_bulk_buy", tool.Unknown, 10 * time.Minute},
			{owner, "media_scan_look", tool.Timeout, 10 * time.Minute},
			{owner, "away_buy", tool.Unavailable, 0},
			{voice, "Shop_look", tool.Timeout, 14800 * time.Millisecond},
			{voice, "Shop_buy", tool.Unknown, 14800 * time.Millisecond},
			{voice, "media_player_look", tool.Timeout, 14800 * time.Millisecond},
			{voice, "Shop_bulk_buy", tool.PermissionDenied, 0},
			{voice, "media_scan_look", tool.PermissionDenied, 0},
			{voice, "lobby_look", tool.PermissionDenied, 0},
			{caller.Caller{Agent: "batch"}, "Shop_bulk_buy", tool.Unknown, 10 * time.Minute},
			{caller.Caller{Agent: "removed"}, "Shop_look", tool.PermissionDenied, 0},
			{guest, "lobby_look", tool.Timeout, 30 * time.Second},
			{guest, "Shop_look", tool.PermissionDenied, 0},
			{guest, "terminal_beep", tool.PermissionDenied, 0},
		} {
			began := time.Now()
			result, err := r.Call(t.Context(), tool.Call{Caller: c.who, Tool: c.tool})
			if err != nil || result.Fault().Code != c.code || time.Since(began) != c.took {
				t.Errorf("%+v: got %s, %v after %v", c, result, err, time.Since(began))
			}
			list, _ := json.Marshal(r.Tools(c.who))
			if strings.Contains(string(list), `"`+c.tool+`"`) == (c.code == tool.PermissionDenied) {
				t.Errorf("%+v: the list disagrees with the call", c)
			}
		}
	})
}

func serve(ctx context.Context, r *Router, who caller.Caller, method, path, body string) *httptest.ResponseRecorder {
	w, request := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Mcp-Session-Id", "s")
	r.Serve(w, request, who)
	return w
}

func TestAForwardedCallKeepsItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := hung("shop", "look", "buy")
		p.Upstream = func(_ caller.Caller, request *http.Request) (*http.Response, error) {
			<-request.Context().Done()
			return nil, request.Context().Err()
		}
		for name, code := range map[string]string{"look": "TIMEOUT", "buy": "UNKNOWN"} {
			began := time.Now()
			w := serve(t.Context(), newRouter(p), caller.Caller{}, "POST", "/mcp/shop", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`"}}`)
			if !strings.Contains(w.Body.String(), code) || time.Since(began) != 30*time.Second {
				t.Errorf("%s: got %s after %v", name, w.Body, time.Since(began))
			}
		}
	})
}

func TestAForwardedStreamWaitsForItsProviderAndEndsWithItsPermission(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, p := time.Now(), hung("shop")
		p.Upstream = func(caller.Caller, *http.Request) (*http.Response, error) {
			if time.Since(began) < time.Hour {
				return nil, &rpc.NotSent{Cause: errors.New("away")}
			}
			return &http.Response{Body: http.NoBody}, nil
		}
		r := newRouter(p)
		time.AfterFunc(time.Minute, func() { r.SetPolicy(Policy{}) })
		for _, c := range []struct {
			agent string
			ends  time.Duration
		}{{"batch", time.Minute}, {"", time.Hour}} {
			if w := serve(t.Context(), r, caller.Caller{Agent: c.agent}, "GET", "/mcp/shop", ""); w.Code != http.StatusOK || time.Since(began) != c.ends {
				t.Errorf("%+v: HTTP %d after %v", c, w.Code, time.Since(began))
			}
		}
	})
}

// changingRooms calls the router from under its own lock, as a fleet does while it unpairs.
type changingRooms struct{ router *Router }

func (changingRooms) Keys() []string { return nil }
func (c changingRooms) Has(string) bool {
	free := c.router.mu.TryLock()
	if free {
		c.router.mu.Unlock()
	}
	return free
}

func TestRoomsAreAskedWithNoLockHeld(t *testing.T) {
	r := newRouter()
	r.Replace("test", &Provider{ID: "p", Rooms: changingRooms{r}})
	if e, _ := r.endpoint(caller.Caller{}, "p/hall"); e == nil {
		t.Error("the router held its lock")
	}
}

func TestNamesAreLegalUniqueAndOutliveARestart(t *testing.T) {
	db, err := hubdb.Open(filepath.Join(t.TempDir(), "hub.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	_, _ = db.Exec("PRAGMA synchronous = OFF")
	pattern, given := regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]{0,63}$`), map[string]string{"a_a": "reserved"}
	named := map[string]string{}
	rapid.Check(t, func(t *rapid.T) {
		names, err := LoadNames(db, []string{"a_a"})
		if err != nil {
			t.Fatal(err)
		}
		p := hung(rapid.StringMatching(`(client\.)?a([._]a)?`).Draw(t, "id"), rapid.StringMatching(`[a.é_]{1,2}|x{70}[yz]`).Draw(t, "tool"))
		p.Room = rapid.SampledFrom([]string{"", "", "a", "2", "厨房"}).Draw(t, "room")
		routes, err := names.assign([]*Provider{p})
		if err != nil || len(routes) != 1 {
			t.Fatal(routes, err)
		}
		key := fmt.Sprint(p.Address(), " ", p.Tools[0].Name)
		for name := range routes {
			if !pattern.MatchString(name) || (given[name] != "" && given[name] != key) || (named[key] != "" && named[key] != name) {
				t.Fatalf("%s got %s; it had %q, and that name was for %q", key, name, named[key], given[name])
			}
			given[name], named[key] = key, name
		}
	})
}

func TestAToolGivesUpANameThatHasSinceBeenReserved(t *testing.T) {
	db, err := hubdb.Open(filepath.Join(t.TempDir(), "hub.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, reserved := range [][]string{nil, {"list_rooms"}, {"list_rooms"}} {
		names, err := LoadNames(db, reserved)
		if err != nil {
			t.Fatal(err)
		}
		routes, err := names.assign([]*Provider{hung("list", "rooms")})
		if _, has := routes["list_rooms"]; err != nil || len(routes) != 1 || has != (reserved == nil) {
			t.Errorf("with %v reserved, got %v and %v", reserved, routes, err)
		}
	}
}
