package hosted

import (
	"context"

	"comstar/internal/platform/budget"
	"comstar/internal/protocol/rpc"
)

const (
	queuedNotes = 256     // notifications that wait for one reader; later ones are dropped
	maxNote     = 1 << 20 // a larger one is dropped
	// The first few small ones in a queue are free, so that a stalled stream does not silence the others.
	freeNotes, smallNote = 8, 1 << 10
)

// An inbox holds the notifications that wait for one request, on its budget.
type inbox struct {
	ctx   context.Context // the request's
	notes chan *note
}

// A note's reader releases its room once it has passed it on.
type note struct {
	rpc.Message
	room *budget.Hold
}

func newInbox(ctx context.Context) *inbox {
	return &inbox{ctx: ctx, notes: make(chan *note, queuedNotes)}
}

// trySend drops the notification if the queue or the budget is full.
func (in *inbox) trySend(message rpc.Message) {
	n := &note{Message: message}
	if len(message.Params) > smallNote || len(in.notes) >= freeNotes {
		room, err := budget.Notification(in.ctx, smallNote+len(message.Params))
		if err != nil {
			return
		}
		n.room = room
	}
	select {
	case in.notes <- n:
	default:
		n.room.Release()
	}
}
