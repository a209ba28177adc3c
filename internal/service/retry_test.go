package service

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/journal"
)

const window = 10 * time.Minute

// lose makes a call that is done after its caller has hung up.
func (h *house) lose(r request) {
	h.set(takes(2*time.Second), nil)
	r.hangUp = time.Second
	h.call(r)
	time.Sleep(5 * time.Second)
	h.set(nil, nil)
}

func TestAnOutcomeThatWasNotDelivered(t *testing.T) {
	inHouse(t, "is replayed once, and says so", func(t *testing.T, h *house) {
		h.lose(request{})
		again := h.expect(request{}, success, 1)
		if string(again.Structured) != `{"count":1}` || !strings.Contains(again.Content[1].Text, "earlier result") {
			t.Errorf("got %+v", again)
		}
		h.expect(request{}, success, 2)
		h.expect(request{}, success, 3)
	})
	inHouse(t, "outlasts a restart, and so does its delivery", func(t *testing.T, h *house) {
		h.lose(request{})
		h.restart()
		h.expect(request{}, success, 1)
		h.restart()
		h.expect(request{}, success, 2)
	})
	inHouse(t, "is one user's, for one call", func(t *testing.T, h *house) {
		h.lose(request{arguments: `{"code":"1"}`})
		h.expect(request{user: "tenant", arguments: `{"code":"1"}`}, success, 2)
		h.expect(request{arguments: `{"code":"2"}`}, success, 3)
		h.expect(request{arguments: `{"code":"1","idempotency_key":"new"}`}, success, 4)
		h.expect(request{arguments: `{"code":"1"}`}, success, 4)
	})
	inHouse(t, "is delivered by its key too", func(t *testing.T, h *house) {
		h.lose(request{arguments: keyed})
		h.expect(request{arguments: keyed}, success, 1)
		h.expect(request{}, success, 2)
	})
	inHouse(t, "is not replayed after the window", func(t *testing.T, h *house) {
		h.lose(request{})
		time.Sleep(window)
		h.expect(request{}, success, 2)
	})
	inHouse(t, "is not replayed after a night switched off", func(t *testing.T, h *house) {
		h.lose(request{})
		h.Runtime.Close()
		time.Sleep(8 * time.Hour)
		h.boot(0)
		h.expect(request{}, success, 2)
	})
	inHouse(t, "is not replayed for an idempotent method, whose state may have changed", func(t *testing.T, h *house) {
		h.lose(request{method: "set"})
		h.expect(request{method: "set"}, success, 2)
	})
	inHouse(t, "includes one that a person settled, if its caller heard nothing", func(t *testing.T, h *house) {
		h.set(takes(time.Minute), nil)
		h.call(request{hangUp: time.Second})
		time.Sleep(time.Minute)
		h.set(nil, nil)
		if err := h.Resolve(t.Context(), h.latest(journal.Unknown).ID, true); err != nil {
			t.Fatal(err)
		}
		h.expect(request{}, success, 1)
		h.expect(request{}, success, 2)
	})
	inHouse(t, "includes one that the device settled later", func(t *testing.T, h *house) {
		h.set(fails(io.EOF), nil)
		h.expect(request{}, tool.Unknown, 1)
		h.set(nil, &driver.Answer{Done: true})
		time.Sleep(time.Minute)
		h.latest(journal.Committed)
		h.expect(request{}, success, 1)
		h.expect(request{}, success, 2)
	})
}

func TestWhatAnUnknownHoldsBack(t *testing.T) {
	doubt := func(h *house, arguments string) string {
		h.set(fails(io.EOF), nil)
		defer h.set(nil, nil)
		return h.expect(request{arguments: arguments}, tool.Unknown, 1).Operation
	}
	inHouse(t, "keyless calls until it is settled, and new keys within the window", func(t *testing.T, h *house) {
		id := doubt(h, "{}")
		if held := h.expect(request{arguments: keyed}, tool.Unknown, 1); !strings.Contains(held.Message, "held back") {
			t.Error(held.Message)
		}
		time.Sleep(window)
		h.expect(request{arguments: `{"idempotency_key":"tuesday"}`}, success, 2)
		h.expect(request{}, tool.Unknown, 2)
		if err := h.Resolve(t.Context(), id, true); err != nil {
			t.Fatal(err)
		}
		h.expect(request{arguments: keyed}, success, 3)
		h.expect(request{}, success, 4)
	})
	inHouse(t, "nothing of another user, or with another secret", func(t *testing.T, h *house) {
		doubt(h, `{"code":"1111","idempotency_key":"k"}`)
		h.expect(request{user: "tenant", arguments: `{"code":"1111"}`}, success, 2)
		h.expect(request{arguments: `{"code":"1234"}`}, success, 3)
		h.expect(request{arguments: `{"code":"1234","idempotency_key":"k"}`}, tool.InvalidParams, 3)
	})
	inHouse(t, "any secret, once the journal's key is lost", func(t *testing.T, h *house) {
		doubt(h, `{"code":"1111"}`)
		if err := os.Remove(filepath.Join(h.path, "journal.key")); err != nil {
			t.Fatal(err)
		}
		h.restart()
		h.expect(request{arguments: `{"code":"1111"}`}, tool.Unknown, 1)
	})
	inHouse(t, "but for one repeat of each operation", func(t *testing.T, h *house) {
		id := doubt(h, "{}")
		for range 3 {
			h.expect(request{arguments: repeat(id)}, success, 2)
		}
		second := h.latest(journal.Committed).ID
		h.expect(request{arguments: fmt.Sprintf(`{"repeat_of":%q,"idempotency_key":"k"}`, id)}, success, 2)
		h.expect(request{arguments: keyed}, success, 2)
		h.restart()
		h.expect(request{arguments: repeat(id)}, success, 2)
		h.expect(request{user: "tenant", arguments: repeat(id)}, tool.InvalidParams, 2)
		if held := h.expect(request{}, tool.Unknown, 2); !strings.HasSuffix(held.Hint, "repeat_of: "+second) {
			t.Error(held.Hint)
		}
		h.expect(request{arguments: repeat(second)}, success, 3)
	})
}

func TestRefusalsDoNotFillTheJournal(t *testing.T) {
	inHouse(t, "one that never reached the device leaves no record", func(t *testing.T, h *house) {
		h.set(fails(tool.Faultf(tool.PermissionDenied, "not for guests")), nil)
		h.expect(request{arguments: keyed}, tool.PermissionDenied, 1)
		if kept := must.Get(h.journal.Recent(1)); kept != nil {
			t.Errorf("kept %+v", kept)
		}
	})
	inHouse(t, "the device's are trimmed", func(t *testing.T, h *house) {
		h.set(fails(tool.Faultf(tool.DeviceError, "jam")), nil)
		for range 768 {
			h.call(request{})
		}
		synctest.Wait()
		if kept := len(must.Get(h.journal.Recent(1000))); kept != journal.MaxFailed {
			t.Errorf("kept %d", kept)
		}
	})
}

func TestADriverThatPanics(t *testing.T) {
	inHouse(t, "leaves a doubt, and frees its slot", func(t *testing.T, h *house) {
		h.set(func(context.Context, driver.Request) error { panic("a bug") }, nil)
		h.expect(request{}, tool.Unknown, 1)
		h.set(nil, nil)
		h.expect(request{method: "set"}, success, 2)
	})
}

// TestAnyMixOfRetries has one user want each portion once, and retry until an answer arrives.
func TestAnyMixOfRetries(t *testing.T) {
	for seed := range uint64(8) {
		inHouse(t, fmt.Sprint("seed ", seed), func(t *testing.T, h *house) {
			random := rand.New(rand.NewPCG(seed, 0))
			for portion := range 20 {
				key := []string{"", fmt.Sprint("key", portion)}[random.IntN(2)]
				call := request{arguments: fmt.Sprintf(`{"idempotency_key":%q}`, key)}
				h.set(takes(time.Duration(1+random.IntN(5))*time.Second), nil)
				for range random.IntN(3) {
					impatient := call
					impatient.hangUp = 100 * time.Millisecond
					if h.call(impatient).Code == success {
						call.arguments = ""
						break
					}
					time.Sleep(time.Duration(random.IntN(4)) * time.Second)
					if random.IntN(4) == 0 {
						h.restart()
					}
				}
				if call.arguments != "" {
					h.expect(call, success, portion+1)
				}
			}
			if got := len(h.seen()); got != 20 {
				t.Errorf("20 portions were done %d times", got)
			}
		})
	}
}
