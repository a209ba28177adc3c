package console

import (
	"html"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"comstar/internal/mcp/router"
)

func TestLinksAndSessionsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l logins
		early, late := l.links.issue(pass{}, LinkLife), l.links.issue(pass{}, LinkLife)
		time.Sleep(LinkLife - time.Second)
		session, _ := l.redeem(early, "")
		time.Sleep(time.Second)
		if tooLate, _ := l.redeem(late, ""); tooLate != "" || l.sessions.find(session) == nil {
			t.Fatal("a link must last ten minutes exactly")
		}
		if time.Sleep(sessionLife); l.sessions.find(session) != nil {
			t.Error("the session outlived its week")
		}
	})
}

func TestOnePassTooManyEndsTheOldest(t *testing.T) {
	var all passes
	oldest := all.issue(pass{}, time.Hour)
	for range maxPasses - 1 {
		all.issue(pass{}, time.Hour)
	}
	if all.find(oldest) == nil {
		t.Fatal("a pass ended within the limit")
	}
	if all.issue(pass{}, time.Hour); all.find(oldest) != nil || len(all) != maxPasses {
		t.Errorf("%d passes are kept", len(all))
	}
}

func TestTheNewestCallsAreKept(t *testing.T) {
	var r recent
	for i := range shownCalls + 5 {
		r.add(router.Record{Took: time.Duration(i), Outcome: "ok"})
	}
	if calls := r.newest(); len(calls) != shownCalls || calls[0].Took != shownCalls+4 || calls[shownCalls-1].Took != 5 {
		t.Errorf("kept %d, from %d", len(calls), calls[0].Took)
	}
}

func TestProseAddsNoMarkupButCode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("`<>&\"'/code "))).Draw(t, "text")
		bare := strings.NewReplacer("<code>", "`", "</code>", "`").Replace(string(prose(text)))
		if strings.ContainsAny(bare, "<>\"'") || html.UnescapeString(bare) != text {
			t.Fatalf("%q became %q", text, prose(text))
		}
	})
}
