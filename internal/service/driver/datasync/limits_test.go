package datasync_test

import (
	"fmt"
	"strings"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/service/driver/datasync"
)

func TestARecordAtAndOverItsSize(t *testing.T) {
	t.Parallel()
	service := drivertest.Builtin(t, datasync.Name)
	d := drivertest.Open(t, datasync.LoadHTTP, nowhere, service)
	for over := range 2 {
		if _, err := drivertest.Do(t, d, service, "enqueue", `{"record":"`+strings.Repeat("x", 64<<10+over)+`"}`); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}

func TestBatchSizeAtAndOverItsLimit(t *testing.T) {
	t.Parallel()
	for over := range 2 {
		backend := strings.Replace(nowhere, "}", fmt.Sprintf(", batch_size: %d}", 10_000+over), 1)
		if _, report := drivertest.Load(datasync.LoadHTTP, backend, drivertest.Builtin(t, datasync.Name)); (report.Err() != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, report.Err())
		}
	}
}
