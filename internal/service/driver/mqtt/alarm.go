package mqtt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

// lastWord is how long a panel has to contradict what seems to be its answer.
const lastWord = 500 * time.Millisecond

// maxNews is how many of a panel's messages wait to be looked at. More are dropped.
const maxNews = 64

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

// besideState is where Alarmo has its events, for a state topic like Alarmo's.
func besideState(stateTopic string) string {
	if parent, ok := strings.CutSuffix(stateTopic, "/state"); ok {
		return parent + "/event"
	}
	return ""
}

// An alarmEvent is one of Alarmo's. A message on the state topic is one with only a State.
type alarmEvent struct{ Event, State string }

func parseEvent(payload []byte) (e alarmEvent) {
	if json.Unmarshal(payload, &e) != nil || e.Event == "" {
		return alarmEvent{}
	}
	return alarmEvent{strings.ToUpper(e.Event), alarmState([]byte(e.State))}
}

// leadsTo is the armed state that the event announces, if any.
func (e alarmEvent) leadsTo() string {
	if mode, arms := strings.CutPrefix(e.Event, "ARM_"); arms {
		return alarmState([]byte("armed_" + mode))
	}
	return ""
}

func (e alarmEvent) refusal() error {
	switch e.Event {
	case "INVALID_CODE_PROVIDED":
		return tool.Faultf(tool.DeviceError, "the alarm refused the code").WithHint("ask for the right one, and do not guess")
	case "NO_CODE_PROVIDED":
		return tool.Faultf(tool.DeviceError, "the alarm needs a code").WithHint("give it as code")
	case "FAILED_TO_ARM":
		return tool.Faultf(tool.DeviceError, "the alarm did not arm, because a sensor is open").WithHint("close it, and arm again")
	case "COMMAND_NOT_ALLOWED":
		return tool.Faultf(tool.DeviceError, "the alarm does not take that command while it is %s", cmp.Or(e.State, "as it is")).
			WithHint("check that it has that mode, or disarm first")
	}
	return nil
}

func (d *device) SetAlarm(ctx context.Context, order home.Order) (string, error) {
	news, stop := d.followPanel()
	defer stop()
	last := d.latest(d.StateTopic)
	before := alarmState(last.payload)
	if order.Arms() && before == home.Arming {
		if next := d.delayLeadsTo(last); next != order.Goal() {
			return "", home.Busy(next)
		}
		return before, nil
	}
	payload := []byte(strings.ToUpper(order.Action))
	if order.Code != "" {
		payload = encode(map[string]string{d.ActionKey: string(payload), "code": order.Code})
	}
	if err := d.client.Publish(ctx, d.CommandTopic, payload, false); err != nil {
		return "", err
	}
	online := d.AvailabilityTopic != "" && word(d.latest(d.AvailabilityTopic).payload) == "online"
	if last.arrived.IsZero() && !online { // a retained state may be that of a panel that has gone
		before = ""
	}
	return d.awaitPanel(ctx, order, before, news)
}

// delayLeadsTo is empty unless an event came together with the state "arming".
func (d *device) delayLeadsTo(arming message) string {
	event := d.latest(d.EventTopic)
	if event.arrived.IsZero() || event.arrived.Sub(arming.arrived).Abs() > lastWord {
		return ""
	}
	return parseEvent(event.payload).leadsTo()
}

// followPanel passes on the panel's live states and events, in order.
func (d *device) followPanel() (_ <-chan alarmEvent, stop func()) {
	news := make(chan alarmEvent, maxNews)
	follow := func(topic string, parse func([]byte) alarmEvent) *waiter {
		return &waiter{command: command{answers: topic, matches: func(payload []byte) bool {
			if event := parse(payload); event != (alarmEvent{}) && len(news) < maxNews {
				news <- event
			}
			return false
		}}}
	}
	states := follow(d.StateTopic, func(payload []byte) alarmEvent { return alarmEvent{State: alarmState(payload)} })
	events := follow(d.EventTopic, parseEvent)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waiters[states], d.waiters[events] = true, true
	return news, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.waiters, states)
		delete(d.waiters, events)
	}
}

// awaitPanel takes silence for an answer in two cases. A panel need not announce the state that it is already in.
// And a refusal does not say whose command it was for, so it stands only if the state does not follow after all.
func (d *device) awaitPanel(ctx context.Context, order home.Order, state string, news <-chan alarmEvent) (string, error) {
	var refusal error
	var silence <-chan time.Time
	if state == order.Goal() {
		silence = time.After(lastWord)
	}
	next := order.Goal() // an exit delay that begins now is this order's, unless an event says otherwise
	for {
		select {
		case event := <-news:
			next = cmp.Or(event.leadsTo(), next)
			switch {
			case event.Event == "" && order.MetBy(event.State, next), event.State == order.Goal():
				return event.State, nil
			case event.Event == "":
				state = event.State
			case refusal == nil && event.refusal() != nil:
				refusal, silence = event.refusal(), time.After(lastWord)
			}
		case <-silence:
			if refusal != nil {
				return "", refusal
			}
			if state == order.Goal() {
				return state, nil
			}
		case <-ctx.Done():
			return "", fmt.Errorf("no matching answer came on %s: %w", d.StateTopic, ctx.Err())
		}
	}
}

func (d *device) Alarm(context.Context) (string, error) {
	if state := alarmState(d.latest(d.StateTopic).payload); state != "" {
		return state, nil
	}
	return "", tool.Faultf(tool.Unavailable, "no alarm state has come on %s", d.StateTopic).
		WithHint("check state_topic, and have the panel retain its state")
}
