package mqtt

import (
	"context"
	"slices"
	"strings"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

// alarmState is empty for anything but a known state, so that no other text is passed on.
func alarmState(payload []byte) string {
	states := []string{
		"disarmed", "armed_away", "armed_home", "armed_night", "armed_vacation", "armed_custom_bypass",
		"arming", "disarming", "pending", "triggered",
	}
	if state := word(payload); slices.Contains(states, state) {
		return state
	}
	return ""
}

func (d *device) SetAlarm(ctx context.Context, order home.Order) (string, error) {
	payload := []byte(strings.ToUpper(order.Action))
	if order.Code != "" {
		payload = encode(map[string]string{d.ActionKey: string(payload), "code": order.Code})
	}
	// A panel need not announce the state that it is already in.
	last := d.latest(d.StateTopic)
	if state := alarmState(last.payload); !last.arrived.IsZero() && state != "arming" && order.MetBy(state) {
		return state, d.client.Publish(ctx, d.CommandTopic, payload, false)
	}
	answers, err := d.exchange(ctx, command{d.CommandTopic, payload, d.StateTopic, func(answer []byte) bool {
		return order.MetBy(alarmState(answer))
	}})
	if err != nil {
		return "", err
	}
	return alarmState(answers[0]), nil
}

func (d *device) Alarm(context.Context) (string, error) {
	if state := alarmState(d.latest(d.StateTopic).payload); state != "" {
		return state, nil
	}
	return "", tool.Faultf(tool.Unavailable, "no alarm state has come on %s", d.StateTopic).
		WithHint("check state_topic, and have the panel retain its state")
}
