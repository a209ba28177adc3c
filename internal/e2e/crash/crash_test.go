// Package crash kills the real hub at random moments, and counts what a device did. `make crash` runs it at length.
package crash

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/journal"
	"comstar/internal/rig"
	"comstar/internal/rig/wait"
	"comstar/internal/tool"
)

var (
	calls = flag.Int("calls", 80, "how many portions to ask for")
	seed  = flag.Uint64("seed", 1, "chooses the habits, the delays and the kills")
)

const callers = 8

// A portion is one thing that a caller wants done once. Its index is its grams.
type portion struct {
	keyless bool
	delay   time.Duration // before the device answers
	mute    bool          // the device acts, and drops the connection

	acts   []string // the key of each request that the device acted on
	answer tool.Parts
}

type run struct {
	t          *testing.T
	url, token string
	mu         sync.Mutex // guards acts
	portions   []portion
	retries    atomic.Int64
}

// ServeHTTP is the device. It acts on every request, whatever its key, and cannot be asked.
func (r *run) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var in struct{ Grams int }
	if json.NewDecoder(request.Body).Decode(&in) != nil {
		return
	}
	p := &r.portions[in.Grams-1]
	r.mu.Lock()
	p.acts = append(p.acts, request.Header.Get("Idempotency-Key"))
	r.mu.Unlock()
	time.Sleep(p.delay)
	if p.mute {
		panic(http.ErrAbortHandler)
	}
	fmt.Fprintf(w, `{"total":%d}`, in.Grams)
}

// call retries until the hub gives an answer other than UNAVAILABLE.
func (r *run) call(grams int, key string) tool.Parts {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"feeder_feed","arguments":{"grams":%[1]d,"idempotency_key":%q}}}`, grams, key)
	ctx, cancel := context.WithTimeout(r.t.Context(), wait.Patience)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.url, strings.NewReader(body))
		request.Header = http.Header{"Authorization": {"Bearer " + r.token}, "Content-Type": {"application/json"}, "Accept": {"application/json"}}
		if response, err := http.DefaultClient.Do(request); err == nil {
			text, _ := io.ReadAll(response.Body)
			_ = response.Body.Close()
			var message struct{ Result *tool.Parts }
			if json.Unmarshal(text, &message) == nil && message.Result != nil && code(*message.Result) != tool.Unavailable {
				return *message.Result
			}
		}
		r.retries.Add(1)
	}
	r.t.Errorf("portion %d got no answer", grams)
	return tool.Parts{IsError: true}
}

func code(answer tool.Parts) tool.Code {
	if fault := answer.Fault(); fault != nil {
		return fault.Code
	}
	return ""
}

// order asks for a portion, and meets UNKNOWN as a model would: by trying again with no key, then a new one.
func (r *run) order(grams int) {
	p, key := &r.portions[grams-1], fmt.Sprint("key", grams)
	if p.keyless {
		key = ""
	}
	for _, key := range []string{key, "", fmt.Sprint("new", grams)} {
		if p.answer = r.call(grams, key); code(p.answer) != tool.Unknown {
			return
		}
	}
}

func TestKillsRepeatNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	r := &run{t: t}
	for range *calls {
		r.portions = append(r.portions, portion{keyless: random.IntN(3) == 0, mute: random.IntN(50) == 0, delay: time.Duration(random.IntN(4000)) * time.Microsecond})
	}
	device := httptest.NewServer(r)
	defer device.Close()
	config := fmt.Sprintf("mcp: {services: [{path: %q, backend: {type: http, url: %q}}]}", filepath.Join(rig.Root(t), "examples/services/feeder.yaml"), device.URL)
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(rig.Files(t, map[string]string{"agent.yaml": config}), "agent.yaml")))
	r.url, r.token = hub.URL+"/mcp", hub.Token("resident")

	var taken atomic.Int64
	var ordering sync.WaitGroup
	finished := make(chan struct{}, *calls)
	for range callers {
		ordering.Go(func() {
			for grams := int(taken.Add(1)); grams <= *calls && t.Context().Err() == nil; grams = int(taken.Add(1)) {
				r.order(grams)
				finished <- struct{}{}
			}
		})
	}
	t.Cleanup(ordering.Wait)
	kills := 0
	for range *calls {
		if <-finished; random.IntN(12) == 0 {
			time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
			hub.Kill()
			hub.Start()
			kills++
		}
	}
	hub.Kill()
	hub.Start()
	device.Close()
	t.Logf("seed %d: %d calls, %d kills, %d retries", *seed, *calls, kills, r.retries.Load())
	r.audit(hub)
}

// audit holds the device's count against the callers' answers and the journal.
func (r *run) audit(hub *rig.Hub) {
	var all, doubts []journal.Operation
	hub.Run("operations", "--json", "--limit", "1000000").JSON(&all)
	hub.Run("reconcile", "--list", "--json").JSON(&doubts)
	committed, listed := map[string]bool{}, map[string]bool{}
	for _, op := range all {
		committed[op.ID] = op.State == journal.Committed
	}
	for _, op := range doubts {
		listed[op.ID] = true
	}
	var acknowledged, unknown, unknownDone, keyless, askedAfresh int
	for i, p := range r.portions {
		for n, id := range p.acts {
			switch last := n == len(p.acts)-1; {
			case !committed[id] && !listed[id]:
				r.t.Errorf("portion %d: the device did %s, which is neither committed nor in doubt", i+1, id)
			case last:
			case p.keyless && committed[id] && id != p.acts[n+1]:
				askedAfresh++ // with no key, a call that follows a commit is a new one
			default:
				r.t.Errorf("portion %d was done twice: %v", i+1, p.acts)
			}
		}
		switch fault := p.answer.Fault(); {
		case fault == nil && len(p.acts) > 0 && committed[p.acts[len(p.acts)-1]]:
			acknowledged++
		case fault != nil && fault.Code == tool.Unknown && listed[fault.Operation]:
			unknown++
			unknownDone += min(len(p.acts), 1)
		default:
			r.t.Errorf("portion %d was answered %+v, which the journal or the device (%v) denies", i+1, p.answer, p.acts)
		}
		if p.keyless {
			keyless++
		}
	}
	if unknown != len(doubts) || acknowledged == 0 {
		r.t.Errorf("%d acknowledged, %d answered UNKNOWN, and %d are listed", acknowledged, unknown, len(doubts))
	}
	r.t.Logf("%d acknowledged; %d UNKNOWN and listed, of which %d happened", acknowledged, unknown, unknownDone)
	r.t.Logf("%d had no key, of which %d were asked for afresh after a commit whose answer was lost", keyless, askedAfresh)
}
