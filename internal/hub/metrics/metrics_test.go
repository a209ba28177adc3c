package metrics

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/hub/fleet"
	"comstar/internal/hub/hubdb"
	"comstar/internal/hub/status"
	"comstar/internal/mcp/hosted"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

func newRouter(t testing.TB) *router.Router {
	db, err := hubdb.Open(filepath.Join(t.TempDir(), "hub.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	names, err := router.LoadNames(db, nil)
	if err != nil {
		t.Fatal(err)
	}
	return router.New(names, slog.New(slog.DiscardHandler))
}

func TestToolsAtAndOverTheLimit(t *testing.T) {
	r := newRouter(t)
	c := newCalls(r)
	p := &router.Provider{ID: "p"}
	for i := range 501 {
		p.Tools = append(p.Tools, tool.Listing{Name: fmt.Sprint("t", i)})
	}
	r.Replace("test", p)
	for i, listing := range append(p.Tools, p.Tools[0]) {
		want := name{"p", listing.Name}
		got := c.label(want)
		if i == 500 {
			want = name{other, other}
		}
		if got != want {
			t.Fatalf("call %d counts as %v", i, got)
		}
	}
}

type noProblems struct{}

func (noProblems) Review() status.Report   { return nil }
func (noProblems) Problems() status.Report { return nil }

func TestUnknownOperationsAreCountedOrLeftOut(t *testing.T) {
	for _, failure := range []error{nil, errors.New("disk")} {
		page := httptest.NewRecorder()
		New(newRouter(t), Sources{
			Terminals: func() []fleet.Status { return []fleet.Status{{Room: "küche"}} },
			Health:    noProblems{},
			Hosted:    func() []hosted.Health { return nil },
			Unknown:   func() ([]journal.Operation, error) { return make([]journal.Operation, 2), failure },
		}, slog.New(slog.DiscardHandler)).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		text := page.Body.String()
		if !strings.Contains(text, `{room="küche"} 0`) || strings.Contains(text, "\ncomstar_unknown_operations 2\n") != (failure == nil) {
			t.Errorf("with the error %v: %s", failure, text)
		}
	}
}

func BenchmarkCount(b *testing.B) {
	r := newRouter(b)
	r.Replace("test", &router.Provider{ID: "client.terminal", Tools: []tool.Listing{{Name: "volume_set"}}})
	c := newCalls(r)
	b.ReportAllocs()
	for b.Loop() {
		c.count(router.Record{Provider: "client.terminal", Tool: "volume_set", Outcome: "ok"})
	}
}
