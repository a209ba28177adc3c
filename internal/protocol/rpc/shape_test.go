package rpc

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"comstar/internal/platform/budget"
)

func TestAShapeLeavesOutWhatIsInStrings(t *testing.T) {
	const text = `{"a":[1,{"b":"{[,\"\\"}],"c":"<é"}`
	if got, want := Measure([]byte(text)), (Shape{Values: 6, Objects: 2, Depth: 3, Escaped: len(text) + 5}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestARequestAtAndOverItsValuesAndDepth(t *testing.T) {
	const envelopeValues, envelopeDepth = 6, 2
	for over := range 2 {
		for _, arguments := range []string{
			"[0" + strings.Repeat(",0", maxValues-envelopeValues-1+over) + "]",
			strings.Repeat("[", maxDepth-envelopeDepth+over) + strings.Repeat("]", maxDepth-envelopeDepth+over),
		} {
			_, refusal := Parse([]byte(`{"jsonrpc":"2.0","id":1,"method":"m","params":{"arguments":` + arguments + `}}`))
			if (refusal != nil) != (over == 1) {
				t.Errorf("%.10s, %d over: %v", arguments, over, refusal)
			}
		}
	}
}

func TestAMessageIsOneLineAndNoLonger(t *testing.T) {
	got := Message{ID: json.RawMessage("1"), Result: With(json.RawMessage("{\"a\":[\r\n\"<\"]}"), "b", "&")}.Line()
	if want := `{"jsonrpc":"2.0","id":1,"result":{"a":["<"],"b":"&"}}` + "\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALongErrorKeepsItsStart(t *testing.T) {
	message, err := ParseMessage([]byte(`{"id":1,"error":{"code":7,"message":"` + strings.Repeat(`\u00e9`, maxError) + `"}}`))
	if err != nil || message.Error.Code != 7 || !strings.HasPrefix(message.Error.Message, "ééé") || len(message.Error.Message) > 1100 {
		t.Errorf("%v, %.100v", err, message.Error)
	}
}

func TestWithNoRoomANotificationIsSkippedAndAnAnswerIsLost(t *testing.T) {
	ctx, end := budget.Open(t.Context(), budget.NewAccount(budget.Limits{}))
	defer end()
	large := strings.Repeat("x", 100_000)
	stream := `data: {"method":"notifications/message","params":"` + large + "\"}\n\n" +
		"id: 1\r\ndata: one\r\ndata: two\r\n\r\n" + `data: {"result":"` + large + "\"}\n\n"
	var got []string
	err := Messages(&http.Response{
		Request: httptest.NewRequestWithContext(ctx, http.MethodPost, "/", nil),
		Header:  http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(strings.NewReader(stream)),
	}, func(data []byte) error {
		got = append(got, string(data))
		return nil
	})
	if !errors.Is(err, ErrNoRoom) || !slices.Equal(got, []string{"one\ntwo"}) {
		t.Errorf("%v, after %.50q", err, got)
	}
}
