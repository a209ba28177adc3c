package fleet

import (
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/protocol/terminal"
)

func TestAnEventStreamThatEndsIsOpenedAgain(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		heard := make(chan string, 100)
		r.OnEvent = func(_ string, event terminal.Event) { heard <- event.Type }
		var opened atomic.Int32
		r.answering(terminal.EventsPath, func(w http.ResponseWriter, request *http.Request) {
			switch opened.Add(1) {
			case 1:
				_, _ = io.WriteString(w, `{"type":"sleep"}`)
			case 2:
				http.Error(w, "broken", http.StatusInternalServerError)
			default:
				_, _ = io.WriteString(w, `{"type":"awake"}`)
				w.(http.Flusher).Flush()
				<-request.Context().Done()
			}
		})
		time.Sleep(time.Minute)
		synctest.Wait()
		var got []string
		for len(heard) > 0 {
			got = append(got, <-heard)
		}
		if want := []string{"online", "sleep", "missed", "awake"}; !slices.Equal(slices.Compact(got), want) || opened.Load() != 3 {
			t.Errorf("%d streams gave %v, want %v", opened.Load(), got, want)
		}
	})
}
