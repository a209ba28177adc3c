package access

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/hub/hubdb"
	"comstar/internal/protocol/caller"
)

func openTokens(t *testing.T, dir string) *Tokens {
	db := must.Get(hubdb.Open(filepath.Join(dir, hubdb.FileName)))
	t.Cleanup(func() { _ = db.Close() })
	store := must.Get(hubdb.OpenStore(db, dir, slog.New(slog.DiscardHandler)))
	t.Cleanup(store.Close)
	return must.Get(LoadTokens(store))
}

func create(t *testing.T, tokens *Tokens, grant Grant) (id, secret string) {
	t.Helper()
	token, secret, err := tokens.Create(Token{Grant: grant}, hubdb.FromSocket)
	if err != nil {
		t.Fatal(err)
	}
	return token.ID, secret
}

func send(tokens *Tokens, secret string, next Handler) {
	request := httptest.NewRequest(http.MethodPost, "/mcp", nil)
	request.Header.Set("Authorization", "Bearer "+secret)
	tokens.Require(next)(httptest.NewRecorder(), request)
}

func TestAllowReachesTheCaller(t *testing.T) {
	dir := t.TempDir()
	_, secret := create(t, openTokens(t, dir), Grant{User: "ada", Rooms: []string{"hall"}, Allow: []string{"notes", " Home.Security", "notes"}})
	var got caller.Caller
	send(openTokens(t, dir), secret, func(_ http.ResponseWriter, _ *http.Request, who caller.Caller) { got = who })
	if !slices.Equal(got.Allow, []string{"home.security", "notes"}) {
		t.Errorf("the caller is %+v", got)
	}
}

func TestARevocationIsNotAHangUp(t *testing.T) {
	tokens := openTokens(t, t.TempDir())
	id, secret := create(t, tokens, Grant{User: "ada"})
	var cause error
	send(tokens, secret, func(_ http.ResponseWriter, r *http.Request, _ caller.Caller) {
		if err := tokens.Revoke(id, hubdb.FromSocket); err != nil {
			t.Fatal(err)
		}
		<-r.Context().Done()
		cause = context.Cause(r.Context())
	})
	if !errors.Is(cause, errRevoked) {
		t.Errorf("the request ended with %v", cause)
	}
}
