package broker_test

import (
	"errors"
	"strings"
	"testing"

	"comstar/internal/dev/brokertest"
	"comstar/internal/platform/broker"
	"comstar/internal/protocol/tool"
)

func TestATopicAtAndOverItsLength(t *testing.T) {
	for over := range 2 {
		if err := broker.CheckTopic(strings.Repeat("x", 1024+over)); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}

func TestAMessageAtAndOverItsSize(t *testing.T) {
	t.Parallel()
	b, payload := brokertest.Start(t), make([]byte, 16<<20+1)
	messages, client := b.Watch("large"), b.Client()
	if err := client.Publish(t.Context(), "large", payload[1:], false); err != nil {
		t.Fatal(err)
	}
	if got := len(brokertest.Next(t, messages).Payload); got != 16<<20 {
		t.Errorf("%d bytes arrived", got)
	}
	if fault, ok := errors.AsType[*tool.Fault](client.Publish(t.Context(), "large", payload, false)); !ok || fault.Code != tool.InvalidParams {
		t.Errorf("a byte over: %v", fault)
	}
}
