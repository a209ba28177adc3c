package service

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/journal"
)

func TestOutcomes(t *testing.T) {
	for name, c := range map[string]struct {
		method   string
		react    reaction
		verdict  *driver.Answer
		code     tool.Code
		attempts int
		state    journal.State
	}{
		"done":                   {"feed", nil, nil, success, 1, journal.Committed},
		"not reached":            {"feed", fails(tool.Faultf(tool.Unavailable, "down")), nil, tool.Unavailable, 3, journal.Failed},
		"refused":                {"feed", fails(tool.Faultf(tool.DeviceError, "jam")), nil, tool.DeviceError, 1, journal.Failed},
		"unanswered, idempotent": {"set", takes(time.Minute), nil, tool.Timeout, 3, journal.Failed},
		"unanswered":             {"feed", takes(time.Minute), nil, tool.Unknown, 1, journal.Unknown},
		"a doubtful fault":       {"feed", fails(tool.Faultf(tool.Timeout, "late")), nil, tool.Unknown, 1, journal.Unknown},
		"asked: done":            {"feed", fails(io.EOF), &driver.Answer{Done: true, Output: []byte(`{"count":1}`)}, success, 1, journal.Committed},
		"asked: bad output":      {"feed", fails(io.EOF), &driver.Answer{Done: true, Output: []byte(`{"count":"x"}`)}, tool.DeviceError, 1, journal.Committed},
		"asked: not done":        {"feed", fails(io.EOF), &driver.Answer{}, tool.Unavailable, 1, journal.Failed},
	} {
		inHouse(t, name, func(t *testing.T, h *house) {
			h.set(c.react, c.verdict)
			call := request{method: c.method, arguments: keyed}
			h.expect(call, c.code, c.attempts)
			op := h.latest(c.state)
			for _, attempt := range h.seen() {
				if attempt.Key != op.ID {
					t.Errorf("the device got the key %q, want %q", attempt.Key, op.ID)
				}
			}
			h.Runtime.Close()
			h.boot(0)
			if h.set(nil, nil); c.state == journal.Failed {
				h.expect(call, success, c.attempts+1)
			} else {
				h.expect(call, c.code, c.attempts)
			}
		})
	}
}

func TestKeys(t *testing.T) {
	inHouse(t, "the intent is on disk first", func(t *testing.T, h *house) {
		h.set(takes(time.Second), nil)
		done := h.begin(request{})
		h.latest(journal.Pending)
		<-done
	})
	inHouse(t, "a key is one user's, for one set of arguments", func(t *testing.T, h *house) {
		first := h.expect(request{arguments: keyed}, success, 1)
		again := h.expect(request{arguments: `{"grams":1,"idempotency_key":"k"}`}, success, 1)
		if string(again.Structured) != string(first.Structured) || len(first.Content) != 1 || !strings.Contains(again.Content[1].Text, "ran at 2000-01-01") {
			t.Errorf("first %+v, again %+v", first, again)
		}
		h.expect(request{arguments: `{"grams":2,"idempotency_key":"k"}`}, tool.InvalidParams, 1)
		h.expect(request{method: "set", arguments: keyed}, tool.InvalidParams, 1)
		h.expect(request{user: "tenant", arguments: keyed}, success, 2)
		h.expect(request{}, success, 3)
	})
	inHouse(t, "100 at once act once", func(t *testing.T, h *house) {
		var calls sync.WaitGroup
		for range 100 {
			calls.Go(func() {
				if a := h.call(request{arguments: keyed}); string(a.Structured) != `{"count":1}` {
					t.Errorf("got %+v", a)
				}
			})
		}
		calls.Wait()
		h.expect(request{arguments: keyed}, success, 1)
	})
	inHouse(t, "a caller that leaves the queue has done nothing", func(t *testing.T, h *house) {
		h.set(takes(5*time.Second), nil)
		done := h.begin(request{method: "set"})
		h.expect(request{arguments: keyed, patience: time.Second}, tool.Unavailable, 1)
		<-done
		time.Sleep(time.Minute)
		h.expect(request{arguments: keyed}, success, 2)
	})
	inHouse(t, "a secret is not stored, even if the device repeats it", func(t *testing.T, h *house) {
		h.set(fails(tool.Faultf(tool.DeviceError, "tulip7 is wrong")), nil)
		a := h.expect(request{arguments: `{"code":"tulip7"}`}, tool.DeviceError, 1)
		if text := string(must.Get(json.Marshal(h.latest(journal.Failed)))) + a.Message; strings.Contains(text, "tulip7") {
			t.Error(text)
		}
	})
}

func TestAnEchoedSecretIsNotStored(t *testing.T) {
	const echo = `{"code":"tulip7","pin":"PIN tulip7","hex":"74756c697037","door":"back","open":true}`
	declared := tool.Fields{{Name: "pin", Type: tool.String}, {Name: "door", Type: tool.String}, {Name: "open", Type: tool.Bool}}
	for _, c := range []struct {
		output    tool.Fields
		arguments tool.Values // nil when the device is asked later
		want      string
	}{
		{nil, tool.Values{"code": "tulip7"}, `{}`},
		{declared, tool.Values{"code": "tulip7"}, `{"door":"back","open":true}`},
		{declared, nil, `{"open":true}`},
		{declared, tool.Values{}, `{"door":"back","open":true,"pin":"PIN tulip7"}`},
	} {
		m := Method{Method: driver.Method{SideEffect: true, Input: tool.Fields{{Name: "code", Secret: true}}, Output: c.output}}
		mayStore := intent{method: m, arguments: c.arguments}.freeOfSecrets
		if c.arguments == nil {
			mayStore = m.secretsUnknown
		}
		if got := m.committed(journal.Operation{}, []byte(echo), mayStore).Output; string(got) != c.want {
			t.Errorf("with %v the journal would hold %s, want %s", c.arguments, got, c.want)
		}
	}
}

func repeat(id string) string { return fmt.Sprintf(`{"repeat_of":%q}`, id) }

func TestDoubts(t *testing.T) {
	inHouse(t, "only repeat_of acts again", func(t *testing.T, h *house) {
		h.set(fails(io.EOF), nil)
		id := h.expect(request{}, tool.Unknown, 1).Operation
		for _, retry := range []request{{}, {arguments: keyed}, {arguments: repeat("other")}} {
			if got := h.expect(retry, tool.Unknown, 1).Operation; got != id {
				t.Errorf("%+v names %q, want %q", retry, got, id)
			}
		}
		h.expect(request{arguments: repeat(id)}, tool.Unknown, 2)
		h.expect(request{arguments: repeat(id)}, tool.Unknown, 2)
		h.expect(request{arguments: `{"grams":2,"repeat_of":"other"}`}, tool.InvalidParams, 2)
		if h.Resolve(t.Context(), id, true) != nil || h.Resolve(t.Context(), id, false) == nil {
			t.Error("an operation is settled once")
		}
	})
	t.Run("a repeat of a running operation is not repeated", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			h := newHouse(t, 2)
			h.set(takes(5*time.Second), nil)
			id := h.expect(request{patience: time.Second}, tool.Unknown, 1).Operation
			h.set(fails(io.EOF), nil)
			h.expect(request{arguments: repeat(id)}, tool.Unknown, 2)
			h.expect(request{arguments: repeat(id)}, tool.Unknown, 2)
		})
	})
	inHouse(t, "a retry joins the call that its caller left", func(t *testing.T, h *house) {
		h.set(takes(5*time.Second), nil)
		h.expect(request{patience: time.Second}, tool.Unknown, 1)
		h.expect(request{arguments: keyed}, success, 1)
		h.latest(journal.Committed)
		h.expect(request{arguments: keyed}, success, 1)
	})
	inHouse(t, "the device is asked again later", func(t *testing.T, h *house) {
		h.set(fails(io.EOF), nil)
		h.expect(request{arguments: keyed}, tool.Unknown, 1)
		time.Sleep(time.Minute)
		h.set(nil, &driver.Answer{Done: true})
		time.Sleep(lastRecheck)
		h.latest(journal.Committed)
		h.expect(request{arguments: keyed}, success, 1)
	})
	inHouse(t, "settled as failed, the key acts", func(t *testing.T, h *house) {
		h.set(fails(io.EOF), nil)
		if err := h.Resolve(t.Context(), h.expect(request{arguments: keyed}, tool.Unknown, 1).Operation, false); err != nil {
			t.Fatal(err)
		}
		h.set(nil, nil)
		h.expect(request{arguments: keyed}, success, 2)
	})
}

func TestTestimony(t *testing.T) {
	order := func(h *house, key string) terminal.RunResult {
		return h.Execute(context.Background(), terminal.RunRequest{Service: "house", Method: "feed", Arguments: []byte("{}"), Key: key, Journal: h.journal.ID})
	}
	ask := func(h *house, key string, age time.Duration) tool.Code {
		if v := must.Get(h.OperationStatus(context.Background(), terminal.StatusRequest{Key: key, Journal: h.journal.ID, Run: h.run, AgeMs: age.Milliseconds()})); v.Fault != nil {
			return v.Fault.Code
		}
		return success
	}
	inHouse(t, "an order denied never runs", func(t *testing.T, h *house) {
		if code := ask(h, "late", 0); code != tool.Unavailable || order(h, "late").Fault == nil || len(h.seen()) != 0 {
			t.Errorf("testified %q, then acted %d times", code, len(h.seen()))
		}
	})
	inHouse(t, "an order sent to an earlier run is not denied", func(t *testing.T, h *house) {
		earlier := terminal.StatusRequest{Key: "lost", Journal: h.journal.ID, Run: h.run}
		h.restart()
		if v := must.Get(h.OperationStatus(t.Context(), earlier)); v.Fault.Code != tool.Unknown {
			t.Errorf("testified %+v", v.Fault)
		}
	})
	inHouse(t, "an expired order is not denied, whatever the keep is now", func(t *testing.T, h *house) {
		h.Runtime.Close()
		h.boot(time.Hour)
		order(h, "old")
		if code := ask(h, "old", 0); code != success {
			t.Errorf("testified %q", code)
		}
		time.Sleep(3 * time.Hour)
		h.Runtime.Close()
		h.boot(0)
		if old, fresh := ask(h, "old", 3*time.Hour), ask(h, "fresh", time.Second); old != tool.Unknown || fresh != tool.Unavailable {
			t.Errorf("testified %q of the old, and %q of the fresh", old, fresh)
		}
	})
}
