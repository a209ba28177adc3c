// Package crash kills the real hub, bridge and hosted child at random moments, while callers
// hang up and retry, and counts what a device did. `make crash` runs it at length.
package crash

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"comstar/internal/dev/mailtest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

var (
	calls = flag.Int("calls", 120, "how many portions to ask for")
	kills = flag.Int("kills", 9, "how many programs to kill meanwhile")
	seed  = flag.Uint64("seed", 1, "chooses the habits, the delays and the kills")
)

const callers = 8

// The side effects. All end at the one device.
var tools = []string{"feeder_feed", "kitchen_feeder_feed", "mail_send_mail", "kitchen_mail_send_mail"}

func TestMain(m *testing.M) {
	mailtest.ServeIfAsked()
	m.Run()
}

// A portion is one thing that a caller wants done once. Its number is its argument.
type portion struct {
	tool    string
	keyless bool
	hangUps []time.Duration // after which its caller leaves, on its first tries
	delay   time.Duration   // before the device answers
	mute    bool            // the device acts, and drops the connection

	acts   int
	answer tool.Parts
}

type run struct {
	t              *testing.T
	address, token string
	portions       []portion

	mu       sync.Mutex     // guards each portion's acts, and children
	children map[string]int // the process that last sent for each hosted tool

	retries, hangUps, late atomic.Int64
}

func newRun(t *testing.T, random *rand.Rand) *run {
	r := &run{t: t, children: map[string]int{}}
	within := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
	for range *calls {
		p := portion{tool: tools[random.IntN(len(tools))], keyless: random.IntN(2) == 0, mute: random.IntN(100) == 0, delay: within(4 * time.Millisecond)}
		for random.IntN(4) == 0 {
			p.hangUps = append(p.hangUps, within(15*time.Millisecond))
		}
		r.portions = append(r.portions, p)
	}
	return r
}

// ServeHTTP is the device. It acts on every request, whatever its key, and cannot be asked.
func (r *run) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var in struct{ Number int }
	if json.NewDecoder(request.Body).Decode(&in) != nil {
		return
	}
	p := &r.portions[in.Number]
	r.mu.Lock()
	p.acts++
	if pid, err := strconv.Atoi(request.Header.Get(mailtest.PIDHeader)); err == nil {
		r.children[p.tool] = pid
	}
	r.mu.Unlock()
	time.Sleep(p.delay)
	if p.mute {
		panic(http.ErrAbortHandler)
	}
	fmt.Fprintf(w, `{"number":%d}`, in.Number)
}

// call tries until it has an answer other than UNAVAILABLE.
func (r *run) call(number int, key string) tool.Parts {
	p := &r.portions[number]
	args := rig.Args{"number": number}
	if key != "" {
		args["idempotency_key"] = key
	}
	for began := time.Now(); time.Since(began) < 2*wait.Patience && r.t.Context().Err() == nil; r.retries.Add(1) {
		sent, err := rig.SendCall(r.address, "/mcp", r.token, p.tool, args)
		if err != nil {
			time.Sleep(10 * time.Millisecond)
			continue
		}
		patience := wait.Patience
		if len(p.hangUps) > 0 {
			patience, p.hangUps = p.hangUps[0], p.hangUps[1:]
		}
		answer, late, err := sent.Answer(patience)
		switch {
		case err != nil && patience < wait.Patience:
			r.hangUps.Add(1)
		case err != nil:
		case code(answer) == tool.Unavailable:
			time.Sleep(10 * time.Millisecond)
		default:
			if late {
				r.late.Add(1)
			}
			return answer
		}
	}
	r.t.Errorf("portion %d of %s got no answer", number, p.tool)
	return tool.Parts{IsError: true}
}

func code(answer tool.Parts) tool.Code {
	if fault := answer.Fault(); fault != nil {
		return fault.Code
	}
	return ""
}

// order asks for a portion, and meets UNKNOWN as a model would: by calling again, with no key and then a new one.
func (r *run) order(number int) {
	p, key := &r.portions[number], fmt.Sprint("key", number)
	if p.keyless {
		key = ""
	}
	keys := []string{key, ""}
	if p.tool != "kitchen_feeder_feed" { // its terminal may settle it at any moment, and a new key is then a new action
		keys = append(keys, fmt.Sprint("new", number))
	}
	for _, key := range keys {
		p.answer = r.call(number, key)
		if code(p.answer) != tool.Unknown {
			return
		}
	}
}

// killChild reports whether a hosted child was there to kill.
func (r *run) killChild(name string, parent int) bool {
	r.mu.Lock()
	pid := r.children[name]
	delete(r.children, name)
	r.mu.Unlock()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	stillOurs := bytes.Contains(status, fmt.Appendf(nil, "\nPPid:\t%d\n", parent))
	return stillOurs && syscall.Kill(pid, syscall.SIGKILL) == nil
}

func (r *run) start(device string) (*rig.Hub, *rig.Terminal) {
	t := r.t
	config := rig.Flags("--config", filepath.Join(rig.Files(t, map[string]string{
		"agent.yaml":              fmt.Sprintf("overlay: .\nmcp: {services: [{path: feeder.yaml, backend: {type: http, url: %q}}]}", device),
		"feeder.yaml":             "name: feeder\nmethods: [{name: feed, input: {number: {type: int}}}]",
		"mcp_providers/mail.yaml": mailtest.Provider(t, device),
	}), "agent.yaml"))
	hub := rig.StartHub(t, config)
	term := hub.AddTerminal("kitchen", config)
	r.address, r.token = hub.Address(), hub.Token("resident")
	client := hub.Connect("/mcp", r.token)
	for _, name := range tools {
		wait.For(t, "the tool "+name, func() bool { return slices.Contains(client.Names(), name) })
	}
	_ = client.Close()
	return hub, term
}

func TestKillsRepeatNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	r := newRun(t, random)
	device := httptest.NewServer(r)
	defer device.Close()
	hub, term := r.start(device.URL)

	// Portions are handed out as they are finished, so that none runs ahead while a program is down.
	orders, finished := make(chan int, callers), make(chan struct{}, *calls)
	var ordering sync.WaitGroup
	defer ordering.Wait()
	defer close(orders)
	for range callers {
		ordering.Go(func() {
			for number := range orders {
				r.order(number)
				finished <- struct{}{}
			}
		})
	}
	killed := map[string]int{}
	total := 0
	for number := range *calls {
		if number >= callers {
			<-finished
		}
		orders <- number
		if (number+1)**kills / *calls == total {
			continue
		}
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		switch victim := total % 3; {
		case victim == 0 && (r.killChild("mail_send_mail", hub.PID()) || r.killChild("kitchen_mail_send_mail", term.PID())):
			killed["child"]++
		case victim == 1:
			term.Kill()
			term.Start()
			killed["bridge"]++
		default:
			hub.Kill()
			hub.Start()
			killed["hub"]++
		}
		total++
		if total%50 == 0 {
			t.Logf("%d of %d calls, %d kills", number+1, *calls, total)
		}
	}
	for range min(callers, *calls) {
		<-finished
	}
	hub.Kill()
	term.Kill()
	hub.Start()
	device.Close()
	t.Logf("seed %d: %d calls; kills: %v; %d hang-ups; %d tries again", *seed, *calls, killed, r.hangUps.Load(), r.retries.Load())
	t.Logf("%d answers came between a caller's giving up and its hanging up", r.late.Load())
	r.audit(hub)
}

// audit holds the device's count against the callers' answers and the journal.
func (r *run) audit(hub *rig.Hub) {
	var all []journal.Operation
	hub.Run("operations", "--json", "--limit", "1000000").JSON(&all)
	states := map[string]journal.State{}
	for _, op := range all {
		states[op.ID] = op.State
	}
	var keyless, acknowledged, replayed, unknown, unknownDone, twice, lost int
	for number, p := range r.portions {
		if p.keyless {
			keyless++
		}
		if p.acts > 1 {
			twice++
			r.t.Errorf("portion %d was done %d times: %+v", number, p.acts, p)
		}
		switch fault := p.answer.Fault(); {
		case fault == nil && p.acts == 0:
			lost++
			r.t.Errorf("portion %d was acknowledged, and not done: %+v", number, p)
		case fault == nil:
			acknowledged++
			replayed += min(len(p.answer.Content)-1, 1)
		case fault.Code == tool.Unknown && consistent(states[fault.Operation], p.acts):
			unknown++
			unknownDone += min(p.acts, 1)
		default:
			r.t.Errorf("portion %d was answered %+v, which the journal (%q) or the device (%d) denies", number, fault, states[fault.Operation], p.acts)
		}
	}
	if acknowledged == 0 {
		r.t.Error("nothing was acknowledged")
	}
	r.t.Logf("%d had no key; %d acknowledged, of which %d by a replay; %d UNKNOWN, of which %d happened", keyless, acknowledged, replayed, unknown, unknownDone)
	r.t.Logf("%d done twice; %d acknowledged and lost", twice, lost)
}

// consistent reports whether an operation that was answered UNKNOWN is still listed, or has been settled rightly.
func consistent(state journal.State, acts int) bool {
	failed := state == journal.Failed || state == "" // old failures are trimmed
	return state == journal.Unknown || (state == journal.Committed && acts > 0) || (failed && acts == 0)
}
