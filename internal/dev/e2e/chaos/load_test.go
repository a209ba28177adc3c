//go:build chaos

package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

const (
	deadline = 30 * time.Second
	grace    = 3 * time.Second // for the answer to arrive on a busy machine
	pace     = 400 * time.Millisecond
)

// An outcome is one of these, or a fault's code.
type outcome string

const (
	succeeded outcome = "ok"
	hubDown   outcome = "hub down"
	violation outcome = "VIOLATION"
)

// A lane is one user who calls one tool, and does not wait for one answer before the next call.
type lane struct {
	tool, room string
	every      time.Duration
	token      string
	outcomes   map[outcome]int
	slowest    time.Duration
}

func (l *lane) String() string { return strings.TrimSpace(l.tool + " " + l.room) }

type load struct {
	*world
	lanes        []*lane
	client       *http.Client
	running      sync.WaitGroup
	nonces, made atomic.Int64

	mu     sync.Mutex          // guards the lanes' tallies too
	orders map[int64][]outcome // what each order to the device was answered
}

func newLoad(w *world) *load {
	l := &load{world: w, orders: map[int64][]outcome{}, client: &http.Client{Timeout: deadline + grace, Transport: &http.Transport{MaxIdleConnsPerHost: 8}}}
	l.lanes = []*lane{
		{tool: "stdio_echo", every: pace}, {tool: "remote_echo", every: pace}, {tool: "kitchen_stdio_echo", every: pace},
		{tool: "feeder_feed", every: pace}, {tool: "kitchen_feeder_feed", every: pace},
		{tool: "volume_set", room: "kitchen", every: pace}, {tool: "volume_set", room: "hall", every: pace},
		{tool: "play_tone", room: "hall", every: 4 * pace},
	}
	for i, lane := range l.lanes {
		lane.token, lane.outcomes = w.hub.Token(fmt.Sprint("user", i)), map[outcome]int{}
	}
	w.t.Cleanup(l.running.Wait)
	return l
}

// start calls until ctx ends. Now and then, while there is time to see its
// deadline pass, a call asks a provider never to answer.
func (l *load) start(ctx context.Context, until time.Time) {
	for _, lane := range l.lanes {
		l.running.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				never := n%50 == 0 && time.Until(until) > deadline-grace
				l.running.Go(func() { l.use(lane, never) })
				time.Sleep(lane.every)
			}
		})
	}
}

func (l *load) awaitRecovery() {
	began := time.Now()
	for _, lane := range l.lanes {
		wait.For(l.t, lane.String()+" to work again", func() bool {
			got := l.use(lane, false)
			if lane.tool == "play_tone" && got == outcome(tool.Unknown) {
				l.settleTones()
			}
			return got == succeeded
		})
	}
	wait.For(l.t, "the microphone to work again", func() bool { return l.hall.Get("mic").Has(`{"deviceOk":true}`) })
	l.say("everything works, after %v", time.Since(began).Round(time.Millisecond))
}

// settleTones does what an operator would, since a tone whose outcome is unknown holds back the same tone.
func (l *load) settleTones() {
	var unknown []journal.Operation
	l.hub.Run("reconcile", "--list", "--json").JSON(&unknown)
	for _, op := range unknown {
		if op.Method == "play_tone" {
			l.hub.Run("reconcile", "--resolve", op.ID, "failed") // it may have just lapsed
		}
	}
}

func (l *load) use(lane *lane, never bool) outcome {
	nonce := l.nonces.Add(1)
	switch lane.tool {
	case "volume_set":
		return l.call(lane, rig.Args{"room": lane.room, "percent": nonce % 101}, "percent")
	case "play_tone":
		return l.call(lane, rig.Args{"room": lane.room, "tone": []string{"ack", "error", "attention"}[nonce%3]}, "tone")
	case "feeder_feed", "kitchen_feeder_feed":
		return l.order(lane, nonce)
	default:
		return l.call(lane, rig.Args{"nonce": nonce, "never": never}, "nonce")
	}
}

// order asks the device for one act, and after any failure asks again with the same key.
func (l *load) order(lane *lane, nonce int64) (last outcome) {
	for attempt := range 3 {
		time.Sleep(time.Duration(attempt) * time.Second)
		last = l.call(lane, rig.Args{"nonce": nonce, "idempotency_key": fmt.Sprint("key", nonce)}, "nonce")
		l.mu.Lock()
		l.orders[nonce] = append(l.orders[nonce], last)
		l.mu.Unlock()
		if last == succeeded {
			break
		}
	}
	return last
}

// call makes one call, whose result must repeat the argument named echoed.
func (l *load) call(lane *lane, args rig.Args, echoed string) outcome {
	changes, began := l.hubChanges.Load(), time.Now()
	text, err := l.post(lane, args)
	took, got := time.Since(began), violation
	switch {
	case took >= deadline+grace:
	case err == nil:
		got = judge(text, echoed, args[echoed])
	case changes%2 == 1 || changes != l.hubChanges.Load():
		got = hubDown
	}
	if got == violation && l.t.Context().Err() == nil {
		l.t.Errorf("%v %v ended after %v with %q, error %v", lane, args, took, text, err)
	}
	l.made.Add(1)
	l.mu.Lock()
	defer l.mu.Unlock()
	lane.outcomes[got]++
	lane.slowest = max(lane.slowest, took)
	return got
}

// post gives every request the same id, so that the hub cannot tell callers apart by it.
func (l *load) post(lane *lane, args rig.Args) ([]byte, error) {
	arguments, _ := json.Marshal(args)
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, lane.tool, arguments)
	request, _ := http.NewRequestWithContext(l.t.Context(), http.MethodPost, l.url, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + lane.token}, "Content-Type": {"application/json"}, "Accept": {"application/json"}}
	response, err := l.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func judge(text []byte, echoed string, sent any) outcome {
	var message struct{ Result *tool.Parts }
	if json.Unmarshal(text, &message) != nil || message.Result == nil {
		return violation
	}
	if fault := message.Result.Fault(); fault != nil {
		switch fault.Code {
		case tool.Unavailable, tool.Timeout, tool.DeviceError, tool.Unknown: // every call here is valid and allowed
			return outcome(fault.Code)
		default:
			return violation
		}
	}
	var members map[string]json.RawMessage
	want, _ := json.Marshal(sent)
	if json.Unmarshal(message.Result.Structured, &members) != nil || !bytes.Equal(members[echoed], want) {
		return violation
	}
	return succeeded
}
