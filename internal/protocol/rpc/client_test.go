package rpc

import (
	"bytes"
	"testing"
)

func FuzzAPlainResultIsWhatDecodingFinds(f *testing.F) {
	for _, rest := range []string{`{}}`, `{"a":[1]} }`, `{},"error":{"code":1}}`, `{}`, `{"a":}}`, `1}`} {
		f.Add(rest)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		response := []byte(resultStart + rest)
		result, ok := plainResult(response)
		if !ok {
			return
		}
		if message, err := ParseMessage(response); err != nil || message.Error != nil || !bytes.Equal(message.Result, bytes.TrimSpace(result)) {
			t.Errorf("took %s out of %s: %v", result, response, err)
		}
	})
}
