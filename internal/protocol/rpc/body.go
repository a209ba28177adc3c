package rpc

import (
	"errors"
	"io"
	"net/http"
	"time"

	"comstar/internal/platform/budget"
)

// bodyTimeout is how long a client has to send a request's body.
const bodyTimeout = 30 * time.Second

// smallBody is how much of a body of unknown length is read before it counts as the largest.
const smallBody = 16 << 10

// ReadBody reads a request's body, and charges it to the request's budget as if it were held this many times.
// When it returns false, it has refused the request.
func ReadBody(w http.ResponseWriter, r *http.Request, copies int) (body []byte, shape Shape, ok bool) {
	body, upload, err := readBody(w, r)
	defer upload.Release()
	if err == nil {
		shape = Measure(body)
		err = budget.Request(r.Context(), shape.Weight(copies))
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return body, shape, true
	case tooLarge:
		w.Header().Set("Connection", "close")
		http.Error(w, "a request may be at most 4 MiB", http.StatusRequestEntityTooLarge)
	case errors.Is(err, budget.ErrFull):
		upload.Shrink(0)
		TooMany(w, "too many large requests and unread results are open; read the results, or wait for some to end")
	default:
		upload.Shrink(0)
		http.Error(w, "the request's body did not arrive whole within 30 s", http.StatusRequestTimeout)
	}
	return nil, shape, false
}

// TooMany refuses a request that is over a quota.
func TooMany(w http.ResponseWriter, text string) {
	w.Header().Set("Connection", "close")
	http.Error(w, text, http.StatusTooManyRequests)
}

func readBody(w http.ResponseWriter, r *http.Request) (body []byte, upload *budget.Hold, err error) {
	if r.ContentLength > MaxRequest {
		return nil, nil, &http.MaxBytesError{Limit: MaxRequest}
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	if r.ContentLength < 0 {
		body, upload, err = readChunked(w, r)
	} else {
		body, upload, err = readSized(r)
	}
	if err == nil {
		_ = control.SetReadDeadline(time.Time{})
	}
	return body, upload, err
}

func readSized(r *http.Request) ([]byte, *budget.Hold, error) {
	upload, err := budget.Upload(r.Context(), int(r.ContentLength))
	if err != nil {
		return nil, nil, err
	}
	body := make([]byte, r.ContentLength)
	_, err = io.ReadFull(r.Body, body)
	return body, upload, err
}

func readChunked(w http.ResponseWriter, r *http.Request) ([]byte, *budget.Hold, error) {
	limited := http.MaxBytesReader(w, r.Body, MaxRequest)
	start, err := io.ReadAll(io.LimitReader(limited, smallBody+1))
	if err != nil || len(start) <= smallBody {
		return start, nil, err
	}
	upload, err := budget.Upload(r.Context(), MaxRequest)
	if err != nil {
		return nil, nil, err
	}
	rest, err := io.ReadAll(limited)
	return append(start, rest...), upload, err
}
