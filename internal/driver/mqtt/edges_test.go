package mqtt

import (
	"strconv"
	"testing"

	"comstar/internal/broker"
)

func TestWhatIsRememberedAtAndOverItsLimits(t *testing.T) {
	d := &device{heard: map[string]message{}}
	for over := range 2 {
		if d.hear(broker.Message{Topic: "tank", Payload: make([]byte, 16<<10+over)}); len(d.heard) != 1-over {
			t.Errorf("%d bytes over: remembers %d topics", over, len(d.heard))
		}
	}
	for sent := 1; sent <= 2049; sent++ {
		if d.hear(broker.Message{Topic: strconv.Itoa(sent), Payload: []byte("7")}); len(d.heard) != min(sent, 2048) {
			t.Fatalf("remembers %d of %d topics", len(d.heard), sent)
		}
	}
}
