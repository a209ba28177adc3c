package rpc

import (
	"slices"
	"testing"
)

func TestARequestCancelledWhileItWaitsInABatchNeverRuns(t *testing.T) {
	batch, refusal := SplitBatch([]byte(`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":2,"method":"ping"},
		{"jsonrpc":"2.0","id":3,"method":"ping"}]`), "")
	if refusal != nil {
		t.Fatal(refusal)
	}
	cancellation, _ := Parse([]byte(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`))
	cancellation.Session = "a"
	var inFlight InFlight
	var ran []string
	for request, refusal := range inFlight.Turns(t.Context(), "", "a", batch) {
		if refusal != nil {
			t.Fatal(refusal)
		}
		ran = append(ran, string(request.ID))
		inFlight.Track(t.Context(), "", cancellation)
	}
	if !slices.Equal(ran, []string{"1", "3"}) {
		t.Errorf("%q ran", ran)
	}
}
