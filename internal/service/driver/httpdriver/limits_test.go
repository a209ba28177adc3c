package httpdriver_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/service/driver/httpdriver"
)

func TestAnAnswerAtAndOverItsSize(t *testing.T) {
	service := drivertest.Service(t, feeder)
	for over := range 2 {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}"+strings.Repeat(" ", 1<<20+over-2)) })
		d := drivertest.Open(t, httpdriver.Load, "url: "+server.URL, service)
		if _, err := drivertest.Do(t, d, service, "level", "{}"); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}
