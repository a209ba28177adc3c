package mqtt

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

const maxReply = 1 << 20

// A request goes to a device of the user's own.
type request struct {
	Key       string      `json:"key,omitempty"`
	ReplyTo   string      `json:"reply_to"`
	Arguments tool.Values `json:"arguments"`
}

// A reply has one of its two members.
type reply struct {
	Output json.RawMessage `json:"output"`
	Error  string          `json:"error"`
}

func (c *config) replyTopic(id string) string { return c.BaseTopic + "/reply/" + id }

func (d *device) ask(ctx context.Context, in driver.Request) (json.RawMessage, error) {
	out := request{Key: in.Key, ReplyTo: d.replyTopic(rand.Text()), Arguments: in.Arguments}
	if out.Arguments == nil {
		out.Arguments = tool.Values{}
	}
	answers, err := d.exchange(ctx, command{d.topic(in.Method.Name), encode(out), out.ReplyTo, func([]byte) bool { return true }})
	if err != nil {
		return nil, err
	}
	var answer reply
	if len(answers[0]) > maxReply || json.Unmarshal(answers[0], &answer) != nil || (answer.Error == "" && answer.Output == nil) {
		return nil, fmt.Errorf(`the reply is not {"output": ...} or {"error": "..."} within %d bytes`, maxReply)
	}
	if answer.Error == "" {
		return answer.Output, nil
	}
	for _, field := range in.Method.Input {
		if _, given := in.Arguments[field.Name]; given && field.Secret {
			answer.Error = "its reason is withheld, since it may quote a secret"
		}
	}
	return nil, tool.Faultf(tool.DeviceError, "the device refused: %.200s", strings.Join(strings.Fields(answer.Error), " "))
}
