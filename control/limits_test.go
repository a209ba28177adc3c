package control

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestABodyAtAndOverItsLimit(t *testing.T) {
	for _, size := range []int{maxBody, maxBody + 1} {
		body := strings.NewReader("{}" + strings.Repeat(" ", size-2))
		if _, ok := read(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", body)); ok != (size == maxBody) {
			t.Errorf("%d bytes: read is %v", size, ok)
		}
	}
}
