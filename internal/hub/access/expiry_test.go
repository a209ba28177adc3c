package access

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"comstar/internal/dev/must"
	"comstar/internal/hub/hubdb"
	"comstar/internal/protocol/caller"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const year = 365 * day

// A house is a hub's tokens in a synctest bubble, with a wall clock that can be wrong.
type house struct {
	*Tokens
	dir   string
	wrong atomic.Int64
	stop  func()
}

func inHouse(t *testing.T, test func(*testing.T, *house)) {
	synctest.Test(t, func(t *testing.T) {
		h := &house{dir: t.TempDir()}
		h.start()
		defer func() { h.stop() }()
		test(t, h)
	})
}

func (h *house) start() {
	db := must.Get(hubdb.Open(filepath.Join(h.dir, hubdb.FileName)))
	store := must.Get(hubdb.OpenStore(db, h.dir, slog.New(slog.DiscardHandler)))
	h.Tokens = must.Get(loadTokens(store, func() time.Time { return time.Now().Add(time.Duration(h.wrong.Load())) }))
	ctx, cancel := context.WithCancel(context.Background())
	go h.Run(ctx)
	h.stop = func() {
		cancel()
		synctest.Wait()
		store.Close()
		_ = db.Close()
	}
}

func (h *house) setClock(wrongBy time.Duration) { h.wrong.Store(int64(wrongBy)) }

func (h *house) pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func (h *house) restart(off, wrongBy time.Duration) {
	h.stop()
	h.pass(off)
	h.setClock(wrongBy)
	h.start()
}

func (h *house) lend(d time.Duration) (secret string) {
	_, secret, err := h.Create(Token{Grant: Grant{User: "sam"}, Lifetime: Lifetime(d)}, hubdb.FromSocket)
	return must.Get(secret, err)
}

func (h *house) want(t *testing.T, secret string, status int, words string) {
	t.Helper()
	request, answer := httptest.NewRequest(http.MethodPost, "/mcp", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+secret)
	h.Require(func(http.ResponseWriter, *http.Request, caller.Caller) {})(answer, request)
	if answer.Code != status || !strings.Contains(answer.Body.String(), words) {
		t.Fatalf("got %d %s, want %d %s", answer.Code, answer.Body, status, words)
	}
}

func TestLifetimes(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, " 12H ": 12 * time.Hour, "1h30m": 90 * time.Minute, "7d": 7 * day, "Never": time.Duration(Never),
		"1s": time.Second, "3650d": 3650 * day,
		"": 0, "0": 0, "0d": 0, "999ms": 0, "-1ns": 0, "-1d": 0, "3651d": 0, "65535d": 0, "213504d": 0, "7": 0, "d": 0, "tonight": 0,
	} {
		if got, err := ParseLifetime(text); got != Lifetime(want) || (err != nil) != (want == 0) {
			t.Errorf("%q: got %v and %v", text, time.Duration(got), err)
		}
	}
}

func FuzzParseLifetime(f *testing.F) {
	f.Add("7d")
	f.Fuzz(func(t *testing.T, text string) {
		lifetime, err := ParseLifetime(text)
		if _, refused := lifetime.length(false); err == nil && (lifetime == 0 || refused != nil) {
			t.Fatalf("%q gave %d, and then %v", text, lifetime, refused)
		}
	})
}

func TestOnlyAGuestsTokenExpiresByDefault(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		for _, c := range []struct {
			token   Token
			expires bool
		}{
			{Token{Grant: Grant{User: "ada"}}, false},
			{Token{Grant: Grant{User: "ada", Guest: true}}, true},
			{Token{Grant: Grant{User: "unknown"}}, true},
			{Token{Grant: Grant{User: "guest"}, Lifetime: Never}, false},
			{Token{Grant: Grant{User: "guest"}, Metrics: true}, false},
		} {
			got, _, err := h.Create(c.token, hubdb.FromSocket)
			if err != nil || got.Expires.IsZero() == c.expires || got.Expires.Equal(time.Now().Add(day)) != c.expires {
				t.Errorf("%+v expires at %v, with %v", c.token, got.Expires, err)
			}
		}
	})
}

func TestExpiryEndsOpenRequestsAndLeavesTheListInAWeek(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		secret, began := h.lend(90*time.Minute), time.Now()
		h.setClock(-5 * time.Hour)
		send(h.Tokens, secret, func(_ http.ResponseWriter, r *http.Request, _ caller.Caller) {
			<-r.Context().Done()
			if cause := context.Cause(r.Context()); !errors.Is(cause, errExpired) {
				t.Errorf("the request ended with %v", cause)
			}
		})
		if took := time.Since(began); took != 90*time.Minute {
			t.Errorf("it ended after %v", took)
		}
		h.restart(6*day, 0)
		h.want(t, secret, http.StatusUnauthorized, "this token expired at")
		if list := h.List(); len(list) != 1 || !list[0].Expired {
			t.Errorf("the list is %+v", list)
		}
		h.pass(day + time.Hour)
		if list := h.List(); len(list) != 0 {
			t.Errorf("after a week, the list is %+v", list)
		}
		h.restart(0, -8*day)
		h.want(t, secret, http.StatusUnauthorized, "")
	})
}

func TestAClockSetBackRevivesNothing(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		secret := h.lend(time.Hour)
		h.restart(0, 0)
		h.stop()
		earlier := must.Get(os.ReadFile(filepath.Join(h.dir, hubdb.FileName)))
		h.start()
		h.setClock(2 * time.Hour) // as when the machine has slept
		h.want(t, secret, http.StatusUnauthorized, "expired")
		h.setClock(0)
		h.want(t, secret, http.StatusUnauthorized, "expired")
		h.stop()
		if err := os.WriteFile(filepath.Join(h.dir, hubdb.FileName), earlier, 0o600); err != nil {
			t.Fatal(err)
		}
		h.start()
		h.want(t, secret, http.StatusUnauthorized, "expired")
	})
}

func TestRestartsDoNotProlongAToken(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		secret := h.lend(time.Hour)
		h.pass(40 * time.Minute)
		h.restart(0, -40*time.Minute)
		h.want(t, secret, http.StatusOK, "")
		h.pass(20 * time.Minute)
		h.want(t, secret, http.StatusUnauthorized, "expired")
	})
}

func TestABrokenClockDoesNoLastingHarm(t *testing.T) {
	for name, wrong := range map[string]time.Duration{"1970": -56 * year, "2099": 73 * year} {
		t.Run(name, func(t *testing.T) {
			inHouse(t, func(t *testing.T, h *house) {
				forever, week, evening := h.lend(0), h.lend(7*day), h.lend(4*time.Hour)
				h.setClock(wrong)
				h.pass(time.Minute)
				h.want(t, week, http.StatusOK, "") // a hub that was running knows how much time has passed
				h.setClock(0)
				h.pass(time.Minute)

				h.restart(day, wrong)
				h.want(t, forever, http.StatusOK, "")
				h.want(t, week, http.StatusServiceUnavailable, "clock is wrong")
				h.want(t, evening, http.StatusServiceUnavailable, "clock is wrong")
				meanwhile := h.lend(2 * time.Hour)
				h.want(t, meanwhile, http.StatusOK, "")

				h.setClock(0)
				h.want(t, week, http.StatusOK, "")
				h.want(t, evening, http.StatusUnauthorized, "expired")
				h.restart(time.Hour, 0)
				h.want(t, meanwhile, http.StatusOK, "")
				h.pass(time.Hour)
				h.want(t, meanwhile, http.StatusUnauthorized, "expired")
			})
		})
	}
}

func TestAClockThatWasPutRightHoldsNoTokenForLong(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		h.setClock(10 * time.Hour)
		secret := h.lend(day)
		h.setClock(5 * time.Hour) // while it runs
		h.restart(0, 5*time.Hour)
		h.want(t, secret, http.StatusOK, "")

		h.restart(0, 0) // while it is off
		h.want(t, secret, http.StatusServiceUnavailable, "clock is wrong")
		if !h.List()[0].Held {
			t.Error("the list does not say so")
		}
		h.pass(5*time.Hour - clockSlack)
		h.want(t, secret, http.StatusOK, "")
		h.pass(day - 5*time.Hour + clockSlack)
		h.want(t, secret, http.StatusUnauthorized, "expired")
	})
}

func TestATermNeverGrows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		began := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		life, now := term{date: began.Add(day), deadline: day}, moment{wall: began}
		alwaysRight := true
		for life.left(now) > 0 {
			wrong := rapid.SampledFrom([]time.Duration{0, 0, time.Minute, -time.Minute, -2 * day, 3 * time.Hour, -60 * year, 69 * year}).Draw(t, "wrong")
			now.running += time.Duration(rapid.IntRange(1, 600).Draw(t, "minutes")) * time.Minute
			now.wall = began.Add(now.running + wrong)
			life.unsure = life.unsure || rapid.Bool().Draw(t, "restart")
			alwaysRight = alwaysRight && wrong == 0
			next := life.advance(now)
			if next.deadline > life.deadline || (alwaysRight && next != term{date: life.date, deadline: day}) {
				t.Fatalf("%+v became %+v", life, next)
			}
			life = next
		}
	})
}

func TestLastUseIsStoredRarely(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		writes := func() (n int) {
			err := h.store.DB.QueryRow("SELECT total_changes()").Scan(&n)
			return must.Get(n, err)
		}
		secret := h.lend(0)
		before := writes()
		for range 50 {
			h.pass(time.Minute)
			h.want(t, secret, http.StatusOK, "")
		}
		last := time.Now()
		if n := writes() - before; n != 0 {
			t.Errorf("calls made %d writes", n)
		}
		h.pass(30 * day)
		if n := writes() - before; n != 1 {
			t.Errorf("a month made %d writes", n)
		}
		h.restart(0, 0)
		if got := h.List()[0].LastUsed; !got.Equal(last) {
			t.Errorf("it was last used at %v, not %v", last, got)
		}
	})
}
