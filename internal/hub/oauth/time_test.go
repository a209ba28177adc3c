package oauth

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"

	"comstar/internal/dev/must"
	"comstar/internal/hub/access"
	"comstar/internal/hub/hubdb"
	"comstar/internal/protocol/caller"
)

const verifier = "a-verifier-of-at-least-forty-three-characters"

func newServer(t testing.TB) *Server { return serverIn(t, t.TempDir()) }

func serverIn(t testing.TB, dir string) *Server {
	log := slog.New(slog.DiscardHandler)
	db, err := hubdb.Open(filepath.Join(dir, hubdb.FileName))
	must.Succeed(t, err)
	t.Cleanup(func() { _ = db.Close() })
	store, err := hubdb.OpenStore(db, dir, log)
	must.Succeed(t, err)
	t.Cleanup(store.Close)
	tokens, err := access.LoadTokens(store)
	must.Succeed(t, err)
	s, err := New(Options{Key: ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, 32)), Tokens: tokens, DB: db, Log: log})
	must.Succeed(t, err)
	t.Cleanup(s.Close)
	tokens.Authority = s
	return s
}

// approve returns the form that redeems a new grant's code.
func approve(t testing.TB, s *Server, life time.Duration) url.Values {
	request := Request{ClientID: "notes", Redirect: "notes:/", Audience: wholeHub, Challenge: oauth2.S256ChallengeFromVerifier(verifier)}
	token := access.Token{Grant: access.Grant{User: "resident"}, OAuth: request.Client(), Lifetime: access.Lifetime(life)}
	_, secret, err := s.Tokens.Create(token, hubdb.FromConsole)
	must.Succeed(t, err)
	sent, err := url.Parse(s.Approve(request, secret))
	must.Succeed(t, err)
	return url.Values{"code": {sent.Query().Get("code")}, "code_verifier": {verifier}}
}

func login(t testing.TB, s *Server, life time.Duration) tokenResponse {
	answer, refused := s.redeem("notes", plainHub, approve(t, s, life))
	if refused != nil {
		t.Fatal(refused)
	}
	return answer.(tokenResponse)
}

func (s *Server) tryRefresh(got tokenResponse) (tokenResponse, bool) {
	answer, refused := s.refresh("notes", plainHub, url.Values{"refresh_token": {got.Refresh}})
	next, _ := answer.(tokenResponse)
	return next, refused == nil
}

func (s *Server) opens(got tokenResponse) bool {
	return s.Resolve(httptest.NewRequest(http.MethodPost, wholeHub, nil), got.Access) != ""
}

func TestAnAccessTokenLastsAnHourAndARefreshTokenAsLongAsItsGrant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const year = 365 * 24 * time.Hour
		s := newServer(t)
		got := login(t, s, year)
		time.Sleep(accessLife - time.Second)
		if !s.opens(got) {
			t.Error("the access token ended early")
		}
		time.Sleep(time.Second)
		if s.opens(got) {
			t.Error("the access token outlived its hour")
		}
		time.Sleep(year - accessLife - time.Minute)
		got, ok := s.tryRefresh(got)
		if !ok || !s.opens(got) || got.ExpiresIn != 60 {
			t.Errorf("in the grant's last minute, a refresh gave %+v", got)
		}
		time.Sleep(time.Minute)
		if _, ok := s.tryRefresh(got); ok {
			t.Error("an expired grant was refreshed")
		}
	})
}

func TestACodeLastsFiveMinutesAndTakesItsGrantWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		early, late := approve(t, s, 0), approve(t, s, 0)
		time.Sleep(codeLife - time.Second)
		if _, refused := s.redeem("notes", plainHub, early); refused != nil {
			t.Error(refused)
		}
		time.Sleep(time.Second)
		synctest.Wait()
		if _, refused := s.redeem("notes", plainHub, late); refused == nil || len(s.Tokens.List()) != 1 || len(s.codes) != 0 {
			t.Errorf("the late code gave %v, and left %d tokens and %d codes", refused, len(s.Tokens.List()), len(s.codes))
		}
	})
}

func TestARequestWaitsHalfAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		content, _ := json.Marshal(client{Redirects: []string{"notes:/"}})
		query := url.Values{
			"client_id": {s.sealer.seal(clientID, content)}, "response_type": {"code"},
			"code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
		}
		request, err := s.Review(httptest.NewRequest(http.MethodGet, "http://localhost/?"+query.Encode(), nil))
		must.Succeed(t, err)
		time.Sleep(RequestLife)
		_, err = s.Unseal(request.Sealed)
		must.Succeed(t, err)
		time.Sleep(time.Second)
		if _, err := s.Unseal(request.Sealed); err == nil {
			t.Error("an old request can still be approved")
		}
	})
}

func TestAStoreThatTakesNoWriteLogsNobodyOutAndStillNoticesAReplay(t *testing.T) {
	s := newServer(t)
	first := login(t, s, 0)
	_, err := s.DB.Exec("CREATE TRIGGER full BEFORE UPDATE ON tokens BEGIN SELECT raise(FAIL, 'disk full'); END")
	must.Succeed(t, err)
	second, _ := s.tryRefresh(first)
	third, _ := s.tryRefresh(second)
	if !s.opens(third) {
		t.Fatal("a refresh failed")
	}
	if _, ok := s.tryRefresh(first); ok || s.opens(third) {
		t.Error("the grant outlived a replay")
	}
}

func TestTheClockGoesOnlyForwards(t *testing.T) {
	start := time.Unix(1e9, 0)
	c := clock{started: start}
	for i, step := range []struct{ wall, want time.Duration }{{0, 0}, {-time.Hour, 1}, {time.Hour, time.Hour}, {0, time.Hour + 1}} {
		if got := c.at(start.Add(step.wall), time.Duration(i)).Sub(start); got != step.want {
			t.Errorf("step %d reads %s, want %s", i, got, step.want)
		}
	}
}

// Each bubble's clock starts at the same time, so a second one is a restart with the clock set back.
func TestAClockSetBackAcrossARestartRevivesNoAccessToken(t *testing.T) {
	for name, ending := range map[string]func(*Server, tokenResponse){
		"it expired unseen": func(s *Server, _ tokenResponse) {
			ctx, stop := context.WithTimeout(context.Background(), accessLife)
			defer stop()
			s.Run(ctx)
		},
		"it was refused just before a crash": func(s *Server, got tokenResponse) {
			time.Sleep(accessLife)
			s.opens(got)
		},
	} {
		dir := t.TempDir()
		var got tokenResponse
		synctest.Test(t, func(t *testing.T) {
			s := serverIn(t, dir)
			got = login(t, s, 0)
			ending(s, got)
		})
		synctest.Test(t, func(t *testing.T) {
			s := serverIn(t, dir)
			s.AccessLife *= 24
			if s.opens(got) {
				t.Errorf("%s, and works again", name)
			}
			if next, _ := s.tryRefresh(got); !s.opens(next) {
				t.Errorf("%s, and its client cannot refresh", name)
			}
		})
	}
}

func BenchmarkAnAccessTokensCheck(b *testing.B) {
	s := newServer(b)
	r := httptest.NewRequest(http.MethodPost, wholeHub, nil)
	r.Header.Set("Authorization", "Bearer "+login(b, s, 0).Access)
	served := 0
	handler := s.Tokens.Require(func(http.ResponseWriter, *http.Request, caller.Caller) { served++ })
	w := httptest.NewRecorder()
	b.ReportAllocs()
	for b.Loop() {
		handler(w, r)
	}
	if served != b.N {
		b.Fatalf("%d of %d were served", served, b.N)
	}
}
