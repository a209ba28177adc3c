package openai

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"
)

const done = "data: [DONE]\n\n"

func events(deltas ...string) (stream string) {
	for _, delta := range deltas {
		stream += `data: {"choices":[{"delta":` + delta + "}]}\r\n\r\n"
	}
	return stream
}

func calls(parts ...string) string {
	for i, part := range parts {
		parts[i] = `{"tool_calls":[` + part + `]}`
	}
	return events(parts...) + done
}

const twoCalls = `{"tool_calls":[{"function":{"arguments":"{}","name":"x"},"id":"a"},{"function":{"arguments":"{}","name":"y"},"id":"b"}]}`

// answers maps what servers send to the message in it, or to nothing if it must be refused.
var answers = map[string]string{
	"\n " + `{"choices":[{"message":{"content":"Hi"}}]}`: `{"content":"Hi"}`,
	": ping\n\n" + events(`{"role":"assistant","content":null,"reasoning":"h"}`, `{"role":"assistant","reasoning":"m","content":"H"}`,
		`{"content":"i"}`) + "data: {\"choices\":[]}\n\n" + done: `{"content":"Hi","reasoning":"hm","role":"assistant"}`,
	`data:{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`: `{"content":"Hi"}`,

	calls(`{"index":0,"id":"a","function":{"name":"x","arguments":"{"}}`, `{"index":1,"id":"b","function":{"name":"y","arguments":"{}"}}`,
		`{"index":0,"id":"","function":{"name":"x","arguments":"}"}}`): twoCalls,
	calls(`{"id":"a","function":{"name":"x","arguments":"{}"}}`, `{"id":"b","function":{"name":"y","arguments":"{}"}}`): twoCalls,
	calls(`{"function":{"name":"x"}}`, `{"function":{"name":"x"}}`):                                                     `{"tool_calls":[{"function":{"name":"x"}},{"function":{"name":"x"}}]}`,
	calls(`{"function":{"arguments":{"n":12345678901234567890}}}`):                                                      `{"tool_calls":[{"function":{"arguments":{"n":12345678901234567890}}}]}`,

	"": "", "<html>secret": "", `{"choices":[]}`: "", "data: {secret\n\n" + done: "", calls("7"): "",
	events(`{"tool_calls":[{"function":{"name":"unlock"}}]}`): "",
	`data: {"error":{"message":"secret"}}` + "\n\n" + done:    "",
}

func TestAStreamAddsUpToItsMessage(t *testing.T) {
	for answer, want := range answers {
		var text string
		got, err := ReadCompletion(iotest.OneByteReader(strings.NewReader(answer)), func(piece string) { text += piece })
		if string(got.Message) != want || (err != nil) != (want == "") || (text == "Hi") != strings.Contains(want, "Hi") {
			t.Errorf("%q became %s, with the text %q and %v", answer, got.Message, text, err)
		}
		if err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("the error quotes the server: %v", err)
		}
	}
}

func TestAStreamIsLimited(t *testing.T) {
	call := events(`{"tool_calls":[{"function":{"name":"x"}}]}`)
	for over := range 2 {
		for _, answer := range []string{
			":" + strings.Repeat("x", maxCompletion-len(":\ndata: [DONE]")+over) + "\ndata: [DONE]",
			strings.Repeat(call, maxCalls+over) + done,
		} {
			if _, err := ReadCompletion(strings.NewReader(answer), func(string) {}); (err != nil) != (over > 0) {
				t.Errorf("%d over the limit: %v", over, err)
			}
		}
	}
}

func FuzzReadCompletion(f *testing.F) {
	for answer := range answers {
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		if got, err := ReadCompletion(strings.NewReader(answer), func(string) {}); err == nil && !json.Valid(got.Message) {
			t.Errorf("the message is %q", got.Message)
		}
	})
}
