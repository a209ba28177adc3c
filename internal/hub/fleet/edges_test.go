package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/protocol/terminal"
	"comstar/tunnel"
)

// answering pairs a terminal in the hall that serves path with handler, and the rest as the stand-in does.
func (r *rig) answering(path string, handler http.HandlerFunc) {
	c, mux := r.client(), http.NewServeMux()
	mux.HandleFunc("/", r.standIn)
	mux.Handle(path, handler)
	must.Get(c.Pair(r.t.Context(), r.ticket("hall")))
	link := must.Get(c.Connect(r.t.Context(), tunnel.Pairing{Hub: r.blank().Hub, Addresses: r.blank().Addresses}))
	r.running.Go(func() {
		_ = http.Serve(link, mux)
		_ = link.Close()
	})
	synctest.Wait()
}

func TestEventsPastTheBurstWait(t *testing.T) {
	for place, wait := range map[int]time.Duration{50: 0, 51: 100 * time.Millisecond, 60: time.Second} {
		simulate(t, func(t *testing.T, r *rig) {
			began := time.Now()
			r.answering(terminal.EventsPath, func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, strings.Repeat("{}", place-1))
				_ = json.NewEncoder(w).Encode(terminal.Event{Type: terminal.Greet})
			})
			if got := (<-r.hellos).Sub(began).Round(time.Millisecond); got != wait {
				t.Errorf("event %d waited %s, want %s", place, got, wait)
			}
			synctest.Wait()
		})
	}
}

func TestGreetingsPastTheBurstWait(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.answering(terminal.EventsPath, func(w http.ResponseWriter, _ *http.Request) {
			for range 32 {
				_ = json.NewEncoder(w).Encode(terminal.Event{Type: terminal.Greet})
			}
		})
		for _, want := range []int{30, 31} {
			if synctest.Wait(); len(r.hellos) != want {
				t.Errorf("%d greetings, want %d", len(r.hellos), want)
			}
			time.Sleep(time.Second)
		}
	})
}

func TestAWelcomeAtAndOverItsSize(t *testing.T) {
	for over := range 2 {
		text := "{" + strings.Repeat(" ", 1<<20+4<<10+over-2) + "}"
		link := func(_ context.Context, _ string, _, response any) error {
			return json.Unmarshal([]byte(text), response)
		}
		if _, err := terminal.HelloRoute.Ask(t.Context(), link, terminal.Hello{}); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}

func TestAnAnswersHeadersUnderAndOverTheirSize(t *testing.T) {
	for padding, refused := range map[int]bool{64<<10 - 200: false, 64 << 10: true} {
		simulate(t, func(t *testing.T, r *rig) {
			r.answering("/padded", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("Padding", strings.Repeat("x", padding))
				_, _ = io.WriteString(w, "{}")
			})
			if err := must.Get(r.Terminal("hall")).Post(t.Context(), "/padded", struct{}{}, &struct{}{}); (err != nil) != refused {
				t.Errorf("%d bytes of padding: %v", padding, err)
			}
		})
	}
}

func TestAToolsNameAtAndOverItsLength(t *testing.T) {
	for length, want := range map[int]int{128: 1, 129: 0} {
		listing := fmt.Appendf(nil, `{"name":"%0*d","inputSchema":{"type":"object"}}`, length, 0)
		if got := len(new(Fleet).provider("hall", terminal.Provider{Tools: []json.RawMessage{listing}}).Tools); got != want {
			t.Errorf("%d bytes: kept %d tools", length, got)
		}
	}
}
