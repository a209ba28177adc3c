package rpc

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"testing"
)

func TestAResultIsLimitedTo16MiB(t *testing.T) {
	data := make([]byte, MaxResult+1)
	for _, size := range []int{MaxResult, MaxResult + 1} {
		for _, announced := range []int{size, -1} {
			_, err := ReadAll(&http.Response{ContentLength: int64(announced), Body: io.NopCloser(bytes.NewReader(data[:size]))})
			if errors.Is(err, ErrTooLarge) != (size > MaxResult) {
				t.Errorf("%d bytes, announced as %d: %v", size, announced, err)
			}
		}
	}
}
