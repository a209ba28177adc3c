package brokertest

import (
	"sync"

	"comstar/internal/platform/broker"
)

// Device plays a device until the test ends. For each message on the filter it publishes
// what answer returns, unless that has no topic.
func (b *Broker) Device(filter string, answer func(broker.Message) broker.Message) {
	messages, client := b.Watch(filter), b.Client()
	var group sync.WaitGroup
	b.t.Cleanup(group.Wait)
	group.Go(func() {
		for ctx := b.t.Context(); ctx.Err() == nil; {
			select {
			case m := <-messages:
				if reply := answer(m); reply.Topic != "" {
					_ = client.Publish(ctx, reply.Topic, reply.Payload, reply.Retained)
				}
			case <-ctx.Done():
			}
		}
	})
}

// Retain has the broker store a message.
func (b *Broker) Retain(topic, payload string) {
	b.t.Helper()
	if err := b.Client().Publish(b.t.Context(), topic, []byte(payload), true); err != nil {
		b.t.Fatal(err)
	}
}
