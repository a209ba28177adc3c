package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/platform/budget"
	"comstar/internal/protocol/rpc"
)

func claimOn(t *testing.T, account *budget.Account) context.Context {
	ctx, end := budget.Open(t.Context(), account)
	t.Cleanup(end)
	return ctx
}

func TestWaitingNotificationsStopAtTheTokensBudget(t *testing.T) {
	account := budget.NewAccount(budget.Token)
	stalled, other := newInbox(claimOn(t, account)), newInbox(claimOn(t, account))
	for range queuedNotes {
		stalled.trySend(rpc.Message{Params: make(json.RawMessage, maxNote-smallNote)})
	}
	other.trySend(rpc.Message{Method: "notifications/prompts/list_changed"})
	if len(stalled.notes) != 2 || len(other.notes) != 1 {
		t.Errorf("%d large ones wait, and %d small", len(stalled.notes), len(other.notes))
	}
}

func TestAnswersWithNoRoomHoldUpAnotherTokenOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &client{pending: map[string]*question{}, watchdog: &watchdog{}}
		reader, full := claimOn(t, budget.NewAccount(budget.Servers)), budget.NewAccount(budget.Limits{Patience: time.Minute})
		_, _ = c.open(claimOn(t, budget.NewAccount(budget.Token)), "tools/call")
		began := time.Now()
		for range 10 {
			q, _ := c.open(claimOn(t, full), "tools/call")
			text := fmt.Appendf(nil, `{"id":%s,"result":{"x":%q}}`, q.id, strings.Repeat("x", 100_000))
			room, _ := budget.Result(reader, len(text))
			c.takeLine(line{text: text, room: room})
			if got := <-q.answer; !errors.Is(got.err, rpc.ErrNoRoom) {
				t.Fatalf("got %v", got.err)
			}
		}
		if waited := time.Since(began); waited != maxHeldUp {
			t.Errorf("the pipe stood still for %s", waited)
		}
	})
}
