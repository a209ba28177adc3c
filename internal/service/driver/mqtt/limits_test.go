package mqtt_test

import (
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/drivertest"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/broker"
	"comstar/internal/service/driver/mqtt"
)

func TestAReplyAtAndOverItsSize(t *testing.T) {
	t.Parallel()
	b, service := brokertest.Start(t), drivertest.Service(t, "name: feeder\nversion: '1'\nmethods: [{name: feed}]")
	var size atomic.Int64
	b.Device("comstar/feeder/feed", func(m broker.Message) broker.Message {
		var request struct {
			ReplyTo string `json:"reply_to"`
		}
		_ = json.Unmarshal(m.Payload, &request)
		const reply = `{"output":{}}`
		return broker.Message{Topic: request.ReplyTo, Payload: []byte(reply + strings.Repeat(" ", int(size.Load())-len(reply)))}
	})
	d := drivertest.Open(t, mqtt.Load, "url: "+b.URL, service)
	wait.For(t, "a connection", func() bool { return d.Health(t.Context()) == nil })
	for over := range int64(2) {
		size.Store(1<<20 + over)
		if _, err := drivertest.Do(t, d, service, "feed", "{}"); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}
