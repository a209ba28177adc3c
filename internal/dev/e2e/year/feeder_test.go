//go:build year

package year

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

// feedTime passes between a feeder's deed and its answer.
const feedTime = 2 * time.Second

// A feeder acts on every request, whatever its key, and tells the model. Asked about a key, it answers truly.
type feeder struct {
	mu   sync.Mutex
	keys map[string]time.Time
}

// attachFeeder returns the section of a configuration that reaches it.
func (h *house) attachFeeder(c *computer, address string) string {
	f := &feeder{keys: map[string]time.Time{}}
	c.feeder = f
	mux := http.NewServeMux()
	mux.HandleFunc("POST /feed", func(w http.ResponseWriter, r *http.Request) {
		var in struct{ What string }
		must(json.NewDecoder(r.Body).Decode(&in))
		f.remember(r.Header.Get("Idempotency-Key"))
		switch cause, name, _ := strings.Cut(in.What, " "); cause {
		case "call":
			h.calls.acted(name)
		case "routine":
			h.routineActed(name)
		case "bell":
			h.treated()
		}
		time.Sleep(feedTime)
	})
	mux.HandleFunc("GET /operations/{key}", func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(args{"done": f.did(r.PathValue("key")), "output": args{}})
	})
	h.network.change(func() { h.network.owners[portOf(address)] = c.host })
	listener, err := h.network.listen("tcp", address)
	must(err)
	go (&http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}).Serve(listener) //nolint:errcheck // it ends with the network
	return fmt.Sprintf(feederSection, address)
}

func (f *feeder) remember(key string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.keys, func(_ string, at time.Time) bool { return time.Since(at) > 7*day })
	f.keys[key] = time.Now()
}

func (f *feeder) did(key string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.keys[key].IsZero()
}
