package mqtt

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"comstar/internal/platform/broker"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

// A command is a message, and the live answer that confirms it.
type command struct {
	topic   string
	payload []byte
	answers string // a topic
	matches func(payload []byte) bool
}

type waiter struct {
	command
	answer   chan []byte
	retained bool // will do too
}

func (d *device) hear(m broker.Message) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for w := range d.waiters {
		if (!m.Retained || w.retained) && w.answers == m.Topic && w.matches(m.Payload) {
			w.answer <- m.Payload
			delete(d.waiters, w)
		}
	}
	name, ours := strings.CutPrefix(m.Topic, d.BaseTopic+"/")
	switch {
	case ours && name == "bridge/devices":
		d.paired = parseList(m.Payload, d.service)
		d.ranks = nil
	case ours && name == "bridge/groups":
		d.groups = parseList(m.Payload, d.service)
		d.ranks = nil
	case ours && passing(name) && d.rank(m.Topic) != configured:
	case len(m.Payload) == 0 || len(m.Payload) > maxState:
		delete(d.heard, m.Topic)
	default:
		d.remember(m)
	}
}

// passing reports whether a topic below the base carries commands, replies or logs, and no state.
func passing(name string) bool {
	return (strings.HasPrefix(name, "bridge/") && name != "bridge/state") || strings.HasPrefix(name, "reply/") ||
		strings.Contains(name+"/", "/set/") || strings.Contains(name+"/", "/get/")
}

// doubt follows a lost connection. Availability and alarm states are retained, so what still holds comes again.
func (d *device) doubt() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for topic, m := range d.heard {
		if offline(m.payload) || topic == d.topic("bridge/state") || d.service == home.Security {
			delete(d.heard, topic)
		}
	}
}

func (d *device) latest(topic string) message {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.heard[topic]
}

// word reads a state given as a bare word or as {"state": WORD}.
func word(payload []byte) string {
	var object struct{ State string }
	if json.Unmarshal(payload, &object) == nil {
		return strings.ToLower(object.State)
	}
	return strings.ToLower(strings.TrimSpace(string(payload)))
}

func offline(payload []byte) bool { return word(payload) == "offline" }

// available takes silence for online, since many devices never say.
func (d *device) available(topic string) error {
	if offline(d.latest(topic).payload) {
		return tool.Faultf(tool.Unavailable, "%s says offline", topic).WithHint("check the device's power and connection")
	}
	return nil
}

// exchange sends each command once, and returns their answers.
func (d *device) exchange(ctx context.Context, commands ...command) (answers [][]byte, err error) {
	var waiters []*waiter
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		for _, w := range waiters {
			delete(d.waiters, w)
		}
	}()
	for i, c := range commands {
		w := &waiter{command: c, answer: make(chan []byte, 1)}
		waiters = append(waiters, w)
		d.mu.Lock()
		d.waiters[w] = true
		d.mu.Unlock()
		if err := d.client.Publish(ctx, c.topic, c.payload, false); err != nil && i == 0 {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("only some devices were told: %s", err.Error()) // no longer a fault
		}
	}
	for _, w := range waiters {
		select {
		case answer := <-w.answer:
			answers = append(answers, answer)
		case <-ctx.Done():
			return nil, fmt.Errorf("no matching answer came on %s: %w", w.answers, ctx.Err())
		}
	}
	return answers, nil
}

// encode is for values that always marshal.
func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}
