package console

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"comstar/internal/platform/wakeup"
)

// A followed is one login, whose page shows a number and an age.
type followed struct {
	*Console
	secret string
	number atomic.Int32
	draws  atomic.Int32
}

func newFollowed(serving context.Context) *followed {
	f := &followed{Console: &Console{options: Options{Serving: serving}}}
	f.secret, _ = f.logins.redeem(f.logins.links.issue(pass{}, LinkLife), "")
	return f
}

// open returns a stream, which may be read once the channel has closed.
func (f *followed) open() (*httptest.ResponseRecorder, <-chan struct{}) {
	w, r, ended := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/console/?every=1000", nil), make(chan struct{})
	r.AddCookie(f.cookie(f.secret, sessionLife))
	began := time.Now()
	go func() {
		defer close(ended)
		f.follow(w, r, f.session(r), func() (drawing, error) {
			f.draws.Add(1)
			return drawing{page: fmt.Sprintf("<h1>\n<time data-clock=\"ago\">%s</time>\n%d", ago(began), f.number.Load())}, nil
		})
	}()
	synctest.Wait()
	return w, ended
}

func TestAStreamCarriesOnlyChangesAndEndsWithItsLogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFollowed(t.Context())
		w, ended := f.open()
		time.Sleep(time.Hour + 500*time.Millisecond)
		f.number.Store(7)
		f.Changed()
		synctest.Wait()
		f.LogOutAll()
		if time.Sleep(pushGap + time.Millisecond); !wakeup.Closed(ended) {
			t.Fatal("the stream outlived its login")
		}
		body := w.Body.String()
		pages, beats := strings.Count(body, "\ndata: ["), strings.Count(body, "event: beat")
		if pages != 2 || beats != int(time.Hour/heartbeat) || !strings.HasSuffix(body, `1 h ago</time>","7"]`+"\n\n") {
			t.Errorf("an hour and one change sent %d pages and %d beats, ending in %q", pages, beats, body[len(body)-80:])
		}
	})
}

func TestStreamsAreBoundedInNumberAndRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		serving, stop := context.WithCancel(t.Context())
		f := newFollowed(serving)
		var all []<-chan struct{}
		for range maxStreams {
			_, ended := f.open()
			all = append(all, ended)
		}
		if w, ended := f.open(); !wakeup.Closed(ended) || !strings.Contains(w.Body.String(), "<h1>") || slices.ContainsFunc(all, wakeup.Closed) {
			t.Fatal("one stream too many must get the page and end, alone")
		}
		f.draws.Store(0)
		for range 1000 {
			f.Changed()
			time.Sleep(time.Millisecond)
		}
		if draws := f.draws.Load(); draws > maxStreams*int32(time.Second/pushGap) {
			t.Errorf("a busy second drew %d pages", draws)
		}
		stop()
		if synctest.Wait(); slices.ContainsFunc(all, func(ended <-chan struct{}) bool { return !wakeup.Closed(ended) }) {
			t.Error("a stream would hold up a hub that stops")
		}
	})
}

func TestAPatchRebuildsThePage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		page := rapid.SliceOf(rapid.SampledFrom([]string{"", "a", "b", "c", "d"}))
		old, lines := page.Draw(t, "old"), page.Draw(t, "lines")
		var rebuilt []string
		for _, piece := range patch(old, lines) {
			if run, ok := piece.(*span); ok {
				rebuilt = append(rebuilt, old[run[0]:run[1]]...)
			} else {
				rebuilt = append(rebuilt, piece.(string))
			}
		}
		if !slices.Equal(rebuilt, lines) || len(patch(lines, lines)) > 1 {
			t.Fatalf("%q became %q", lines, rebuilt)
		}
	})
}
