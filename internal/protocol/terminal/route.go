package terminal

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"comstar/internal/protocol/rpc"
)

// A Link posts JSON to a path on one terminal, and decodes the answer. Its error is an *rpc.NotSent if nothing was sent.
type Link func(ctx context.Context, path string, request, response any) error

// A Route is one request that the hub can make of a terminal. Its types may gain
// fields; any other change takes a new version in its path.
type Route[In, Out any] struct {
	Path string
	// MaxAnswer, if set, refuses a larger answer before it is decoded, which can multiply its size.
	MaxAnswer int
}

// None is the request of a route that needs none.
type None struct{}

// Ask is the hub's side.
func (r Route[In, Out]) Ask(ctx context.Context, link Link, in In) (out Out, err error) {
	if r.MaxAnswer == 0 {
		err = link(ctx, r.Path, in, &out)
	} else {
		err = link(ctx, r.Path, in, &bounded{&out, r.MaxAnswer})
	}
	return out, err
}

type bounded struct {
	into  any
	limit int
}

func (b *bounded) UnmarshalJSON(data []byte) error {
	if len(data) > b.limit {
		return fmt.Errorf("its answer is over %d KiB", b.limit>>10)
	}
	return json.Unmarshal(data, b.into)
}

// Handle is the terminal's side.
func (r Route[In, Out]) Handle(mux *http.ServeMux, run func(context.Context, In) (Out, error)) {
	handle(mux, r.Path, func(ctx context.Context, body []byte) (any, error) {
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			return nil, err
		}
		return run(ctx, in)
	})
}

func handle(mux *http.ServeMux, path string, run func(context.Context, []byte) (any, error)) {
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, request *http.Request) {
		var out any
		body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, rpc.MaxResult))
		if err == nil {
			out, err = run(request.Context(), body)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out)
	})
}
