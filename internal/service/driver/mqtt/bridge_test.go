package mqtt

import (
	"fmt"
	"strings"
	"testing"

	"comstar/internal/platform/broker"
	"comstar/internal/service/driver/home"
)

func TestAListAtAndOverItsLimits(t *testing.T) {
	devices := func(count int, exposes string) string {
		entries := make([]string, count)
		for i := range entries {
			entries[i] = fmt.Sprintf(`{"friendly_name":"%d","definition":{"exposes":%s}}`, i, exposes)
		}
		return "[" + strings.Join(entries, ",") + "]"
	}
	for over := range 2 {
		for limit, payload := range map[string]string{
			"devices":  devices(2048+over, "[]"),
			"exposes":  devices(1, "["+strings.Repeat(" ", 256<<10-2+over)+"]"),
			"readings": devices(2, "["+strings.Repeat(`{"property":"p"},`, 8192+over)+"{}]"),
		} {
			d := &device{config: config{BaseTopic: "z"}, service: home.Sensors, heard: map[string]message{}}
			d.hear(broker.Message{Topic: "z/bridge/state", Payload: []byte("online")})
			d.hear(broker.Message{Topic: "z/bridge/devices", Payload: []byte(payload)})
			if err := d.checkBridge(t.Context()); (err != nil) != (over == 1) || d.paired.nodes["0"] == nil {
				t.Errorf("%s, %d over: kept %d devices, and the health check gave %v", limit, over, len(d.paired.nodes), err)
			}
		}
	}
}

func TestAnotherGangsReportConfirmsNothing(t *testing.T) {
	left := newLight("left", []expose{{Name: "state", Property: "state_left"}})
	if left.light(members([]byte(`{"state":"ON","state_right":"ON","state_left":null}`))).Meets(home.Light{State: "on"}) {
		t.Error("it was confirmed")
	}
}

func FuzzList(f *testing.F) {
	f.Add(`[{"friendly_name":"a","definition":{"exposes":[{"type":"light","endpoint":"l1","features":[
		{"name":"state","property":"state_l1","value_on":{}},{"property":"brightness","value_max":0,"value_step":1e-9}]}]}},7]`, "a/l1")
	f.Add(`[{"friendly_name":"a","definition":{"exposes":[{"type":"climate","features":[{"property":"system_mode","values":[1]}]}]}}`, "all")
	f.Fuzz(func(t *testing.T, payload, room string) {
		for _, service := range []string{home.Lights, home.Thermostats} {
			d := &device{service: service, paired: parseList([]byte(payload), service)}
			targets, err := d.targets(room)
			if (err == nil) == (len(targets) == 0) {
				t.Fatalf("got %v, %v", targets, err)
			}
			for _, target := range targets {
				values, _ := target.lightOrder(home.Light{State: "on", Brightness: 50})
				if service == home.Lights && members(values.encode()) == nil {
					t.Errorf("%v cannot be sent", values)
				}
			}
		}
	})
}
