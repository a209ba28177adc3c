package mqtt

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/platform/broker"
	"comstar/internal/platform/yamlfile"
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

func TestAFloodOfTopicsHidesNoSensor(t *testing.T) {
	const flood = 2100
	configured := config{BaseTopic: "z", Sensors: yamlfile.Entries[sensorConfig]{{Key: "air/heat", Value: sensorConfig{Topic: "z/air", Property: "heat"}}}}
	for name, c := range map[string]config{"configured": configured, "listed": {BaseTopic: "z"}} {
		d := &device{config: c, heard: map[string]message{}}
		if name == "listed" {
			d.hear(broker.Message{Topic: "z/bridge/devices", Payload: []byte(`[{"friendly_name":"air"}]`)})
		}
		noise := func(prefix string) {
			for i := range flood {
				d.hear(broker.Message{Topic: prefix + strconv.Itoa(i), Payload: []byte(`{"n":7}`)})
			}
		}
		noise("z/before")
		d.hear(broker.Message{Topic: "z/air", Payload: []byte(`{"heat":21}`)})
		noise("z/after")
		if _, err := d.Read(t.Context(), "air/heat"); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if d.latest("z/after"+strconv.Itoa(flood-1)).payload == nil || len(d.heard) > 2048 {
			t.Errorf("%s: %d topics are remembered, or not the newest", name, len(d.heard))
		}
	}
}

func TestStatesSentAsTheBridgeStartsHaveNoAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &device{config: config{BaseTopic: "z"}, heard: map[string]message{}}
		report := func(topic string) { d.hear(broker.Message{Topic: topic, Payload: []byte(`{"heat":21}`)}) }
		report("z/long before")
		time.Sleep(time.Minute)
		report("z/just before")
		d.hear(broker.Message{Topic: "z/bridge/state", Payload: []byte(`{"state":"online"}`)})
		report("z/just after")
		time.Sleep(time.Minute)
		report("z/long after")
		for topic, aged := range map[string]bool{"z/long before": true, "z/just before": false, "z/just after": false, "z/long after": true} {
			if d.latest(topic).arrived.IsZero() == aged {
				t.Errorf("%s: want an age: %v", topic, aged)
			}
		}
	})
}
