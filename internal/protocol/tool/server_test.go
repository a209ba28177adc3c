package tool

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	"comstar/internal/protocol/rpc"
)

func TestABareMessageIsAnsweredAsOneByHTTP(t *testing.T) {
	giving := func(name string, result Result, err error) Tool {
		return Tool{Spec{Name: name}, func(context.Context, Call, Values) (Result, error) { return result, err }}
	}
	handler := Set{
		giving("picture", Success(map[string]string{"a": "<b>"}, Block{Type: "image", Data: []byte{1, 2}, MIMEType: "image/png"}), nil),
		giving("fault", nil, Faultf(DeviceError, "no speaker")),
		giving("lost", nil, errors.New("a bug")),
	}.Handler("test")
	byHTTP := func(request *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, request)
		return recorder.Result(), nil
	}
	bare := func(ctx context.Context, request []byte) ([]byte, error) { return handler.Answer(ctx, request), nil }
	decoded := func(result json.RawMessage, err error) (value any) {
		if err != nil {
			return err
		}
		_ = json.Unmarshal(result, &value)
		return value
	}
	for _, params := range []string{
		`{"name":"picture"}`, `{"name":"picture","arguments":{"x":1}}`, `{"name":"fault"}`, `{"name":"lost"}`, `{"name":"none"}`,
	} {
		want := decoded(rpc.Post(t.Context(), byHTTP, "tools/call", []byte(params), nil))
		if got := decoded(rpc.Ask(t.Context(), bare, "tools/call", []byte(params))); got == nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", params, got, want)
		}
	}
}
