package services

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestUploadsYieldToAnAlertAndOutliveAKill(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var keys, bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		keys, bodies = append(keys, r.Header.Get("Idempotency-Key")), append(bodies, string(body))
		hangs := len(keys) <= 2
		mu.Unlock()
		if hangs {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	awaitPosts := func(count int) {
		t.Helper()
		wait.For(t, fmt.Sprint(count, " uploads"), func() bool {
			mu.Lock()
			defer mu.Unlock()
			return len(keys) >= count
		})
	}
	config := configure(t, onTerminals+", "+fmt.Sprintf("{builtin: iot.data_sync, backend: {type: http, url: %q, batch_size: 2, interval_ms: 100}}", server.URL))
	hub := rig.StartHub(t, config)
	client := hub.Connect("/mcp", hub.Token("resident"))
	want := []string{"a", "b", "c", "d", "e"}
	for _, record := range slices.Concat(want, want) {
		client.Call("iot_data_sync_enqueue", rig.Args{"record": record, "idempotency_key": record}).OK()
	}
	awaitPosts(1)
	client.Call("iot_alert_trigger", rig.Args{"message": "Smoke"}).OK()
	awaitPosts(2)
	hub.Kill()
	hub.Start()
	wait.For(t, "an empty queue", func() bool {
		return client.Call("iot_data_sync_status", nil).Has(`{"queued":0,"queued_bytes":0,"uploaded":5}`)
	})

	mu.Lock()
	defer mu.Unlock()
	if keys[0] != keys[1] || keys[0] != keys[2] || bodies[0] != bodies[1] || bodies[0] != bodies[2] {
		t.Errorf("the batch changed between sends: %q %q", keys, bodies)
	}
	var got []string
	for i, body := range bodies[2:] {
		var batch struct {
			Batch   string
			Records []struct{ Data string }
		}
		if err := json.Unmarshal([]byte(body), &batch); err != nil || batch.Batch != keys[2+i] || len(batch.Records) > 2 {
			t.Fatalf("batch %s is %s", keys[2+i], body)
		}
		for _, record := range batch.Records {
			got = append(got, record.Data)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("uploaded %q", got)
	}
}
