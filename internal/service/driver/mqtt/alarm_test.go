package mqtt_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/drivertest"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/broker"
	"comstar/internal/service/driver/mqtt"
)

// Each case is the state that the broker has stored, and what Alarmo 1.10 then says to the first command.
func TestAlarmo(t *testing.T) {
	mosquitto := brokertest.Start(t)
	service := drivertest.Builtin(t, "home.security")
	const (
		away, home = `{"event":"ARM_AWAY","delay":60}`, `{"event":"ARM_HOME","delay":60}`
		wrong      = `{"event":"INVALID_CODE_PROVIDED"}`
		notNow     = `{"event":"COMMAND_NOT_ALLOWED","state":"%s"}`
	)
	type call struct{ method, arguments, want string }
	for name, c := range map[string]struct {
		stored, says string
		calls        []call
		sent         int32
	}{
		"its own exit delay": {"disarmed", home + " arming", []call{
			{"arm", `{"mode":"home"}`, `"state":"arming"`}, {"arm", `{}`, "leads to armed_home"}, {"arm", `{"mode":"home"}`, `"state":"arming"`},
		}, 1},
		"an earlier exit delay": {"arming", "", []call{{"arm", `{}`, "already in an exit delay"}}, 0},
		"the keypad came first": {"disarmed", home + " arming " + fmt.Sprintf(notNow, "arming"), []call{{"arm", `{}`, "while it is arming"}}, 1},
		"armed again":           {"armed_away", "", []call{{"arm", `{}`, `"state":"armed_away"`}}, 1},
		"disarmed again":        {"disarmed", fmt.Sprintf(notNow, "disarmed"), []call{{"disarm", `{}`, `"state":"disarmed"`}}, 1},
		"a wrong code":          {"armed_away", wrong, []call{{"disarm", `{"code":"1"}`, "refused the code"}}, 1},
		"another's wrong code":  {"disarmed", wrong + " " + away + " armed_away", []call{{"arm", `{}`, `"state":"armed_away"`}}, 1},
		"an open door":          {"disarmed", `{"event":"FAILED_TO_ARM","sensors":[]}`, []call{{"arm", `{}`, "a sensor is open"}}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root, panel := strings.ReplaceAll(name, " ", "-"), mosquitto.Client()
			var sent atomic.Int32
			mosquitto.Retain(root+"/alive", "online")
			mosquitto.Retain(root+"/state", c.stored)
			mosquitto.Device(root+"/command", func(broker.Message) broker.Message {
				sent.Add(1)
				for said := range strings.FieldsSeq(c.says) {
					leaf := map[bool]string{true: "/event", false: "/state"}[said[0] == '{']
					_ = panel.Publish(t.Context(), root+leaf, []byte(said), leaf == "/state")
				}
				return broker.Message{}
			})
			const config = "url: %s\nstate_topic: %s/state\ncommand_topic: %[2]s/command\navailability_topic: %[2]s/alive"
			d := drivertest.Open(t, mqtt.Load, fmt.Sprintf(config, mosquitto.URL, root), service)
			wait.For(t, "the stored state", func() bool {
				_, err := drivertest.Do(t, d, service, "status", "{}")
				return err == nil
			})
			for _, call := range c.calls {
				output, err := drivertest.Do(t, d, service, call.method, call.arguments)
				if got := fmt.Sprint(string(output), err); !strings.Contains(got, call.want) {
					t.Errorf("%v: got %s", call, got)
				}
			}
			wait.For(t, "the panel to have its commands, and no more", func() bool { return sent.Load() == c.sent })
		})
	}
}

func TestARetainedStateAloneConfirmsNothing(t *testing.T) {
	t.Parallel()
	mosquitto, service := brokertest.Start(t), drivertest.Builtin(t, "home.security")
	mosquitto.Retain("home/alarm", "armed_away")
	d := drivertest.Open(t, mqtt.Load, "url: "+mosquitto.URL, service)
	wait.For(t, "the stored state", func() bool {
		_, err := drivertest.Do(t, d, service, "status", "{}")
		return err == nil
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Second) // longer than a live panel may be silent
	defer cancel()
	if output, err := d.Do(ctx, drivertest.Request(t, service, "arm", "{}")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a panel that has gone gives %s, %v", output, err)
	}
}
