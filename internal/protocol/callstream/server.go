package callstream

import (
	"context"
	"io"
	"net/http"
	"sync"

	"comstar/internal/platform/budget"
)

// A Handler is the terminal's end. Serve it at [Path].
type Handler struct {
	// Answer returns the response to one request. Its context ends when the hub gives up.
	Answer func(ctx context.Context, request []byte) []byte
	// Budget is charged for what Answer takes, until the response is sent.
	Budget *budget.Account
}

// ServeHTTP returns when the stream or the request's context has ended.
func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	stream, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	var reading sync.WaitGroup
	defer reading.Wait()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	context.AfterFunc(ctx, func() { _ = stream.Close() })
	requests := make(chan []byte, 1)
	reading.Go(func() {
		defer close(requests)
		defer cancel()
		readRequests(buffered, requests)
	})
	for request := range requests {
		if h.answer(ctx, stream, request) != nil {
			return
		}
	}
}

func (h Handler) answer(ctx context.Context, to io.Writer, request []byte) error {
	ctx, endCall := context.WithCancel(ctx)
	defer endCall()
	ctx, endClaim := budget.Open(ctx, h.Budget)
	defer endClaim()
	_, err := writeFrame(to, h.Answer(ctx, request))
	return err
}

// readRequests goes on reading while a call runs, to see the stream end. It gives up on a hub that breaks the rules.
func readRequests(from io.Reader, requests chan<- []byte) {
	for {
		size, err := readLength(from)
		if err != nil || size > MaxRequest {
			return
		}
		request := make([]byte, size)
		if _, err := io.ReadFull(from, request); err != nil {
			return
		}
		select {
		case requests <- request:
		default:
			return
		}
	}
}
