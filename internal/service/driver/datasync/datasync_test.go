package datasync_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/drivertest"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/datasync"
)

const nowhere = "{type: http, url: 'http://127.0.0.1:9', interval_ms: 0, max_records: 2}" // never dialled

func TestAKeyQueuesOnceAndIsRemembered(t *testing.T) {
	t.Parallel()
	service := drivertest.Builtin(t, datasync.Name)
	d := drivertest.Open(t, datasync.LoadHTTP, nowhere, service)
	ask := func(key string, age time.Duration) (driver.Answer, error) {
		return d.(driver.Asker).Ask(t.Context(), driver.Question{Key: key, Age: age})
	}
	fresh := func() driver.Request { return drivertest.Request(t, service, "enqueue", `{"record":"x"}`) }
	first, late := fresh(), fresh()
	for _, request := range []driver.Request{first, first, fresh()} {
		if _, err := d.Do(t.Context(), request); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := d.Do(t.Context(), fresh()); err == nil || !strings.Contains(err.Error(), "full") {
		t.Errorf("a third record: %v", err)
	}
	if answer, err := ask(first.Key, 0); err != nil || !answer.Done {
		t.Errorf("a queued record: %v, %v", answer, err)
	}
	if _, err := ask(late.Key, time.Hour); err == nil {
		t.Error("it is sure of a time before it existed")
	}
	if answer, err := ask(late.Key, 0); err != nil || answer.Done {
		t.Errorf("an unseen key: %v, %v", answer, err)
	}
	if _, err := d.Do(t.Context(), late); err == nil || !strings.Contains(err.Error(), "given up") {
		t.Errorf("a key that was denied: %v", err)
	}
}

func TestMistakesAreReported(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"batch_sise: 5", "batch_size: 0", "interval_ms: 5", "max_mib: -1", "token_env: not a name"} {
		_, report := drivertest.Load(datasync.LoadHTTP, "{type: http, url: 'http://127.0.0.1:9', "+key+"}", drivertest.Builtin(t, datasync.Name))
		if len(report.Errors) != 1 || report.Lenient {
			t.Errorf("%s: %+v", key, report)
		}
	}
}

func TestMQTTResumesAfterAnOutage(t *testing.T) {
	t.Parallel()
	mqtt, service := brokertest.Start(t), drivertest.Builtin(t, datasync.Name)
	mqtt.Stop()
	d := drivertest.Open(t, datasync.LoadMQTT, "{type: mqtt, url: "+mqtt.URL+", interval_ms: 0, batch_size: 2}", service)
	for _, record := range []string{`"{\"n\": 12345678901234567890}"`, `"21.5"`, `"{oops"`} {
		if _, err := drivertest.Do(t, d, service, "enqueue", `{"record":`+record+`}`); err != nil {
			t.Fatal(err)
		}
	}
	_, err := drivertest.Do(t, d, service, "flush", `{}`)
	drivertest.WantFault(t, err, tool.Unavailable)
	if status, _ := drivertest.Do(t, d, service, "status", `{}`); !strings.Contains(string(status), `"queued":3`) || !strings.Contains(string(status), "cannot reach") {
		t.Errorf("in an outage the status is %s", status)
	}

	mqtt.Restart()
	batches := mqtt.Watch("comstar/data")
	wait.For(t, "a connection", func() bool { return d.Health(t.Context()) == nil })
	if output, err := drivertest.Do(t, d, service, "flush", `{}`); string(output) != `{"success":true,"uploaded":3,"queued":0}` {
		t.Fatalf("flush: %s, %v", output, err)
	}
	var got string
	for range 2 {
		var batch struct {
			Records []struct{ Data json.RawMessage }
		}
		_ = json.Unmarshal(brokertest.Next(t, batches).Payload, &batch)
		for _, record := range batch.Records {
			got += string(record.Data) + " "
		}
	}
	if got != `{"n":12345678901234567890} "21.5" "{oops" ` {
		t.Errorf("uploaded %s", got)
	}
}

// backlogged queues a record before each request, and takes them in turn, so that every flush sends a batch of its own.
type backlogged struct {
	driver.Driver
	turn sync.Mutex
}

func (b *backlogged) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	b.turn.Lock()
	defer b.turn.Unlock()
	if _, err := b.Driver.Do(ctx, driver.Request{Method: driver.Method{Name: "enqueue"}, Arguments: tool.Values{"record": "x"}, Key: request.Key}); err != nil {
		return nil, err
	}
	return b.Driver.Do(ctx, request)
}

func TestHTTPContract(t *testing.T) {
	t.Parallel()
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		var seen, status atomic.Int64
		status.Store(http.StatusOK)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			switch status.Load() {
			case http.StatusOK:
				seen.Add(1)
			case 0:
				seen.Add(1)
				<-r.Context().Done()
			default:
				w.WriteHeader(int(status.Load()))
			}
		}))
		t.Cleanup(server.Close)
		load := func(section yamlfile.Raw, service driver.Service) driver.Opener {
			open := datasync.LoadHTTP(section, service)
			return func(env driver.Env) (driver.Driver, error) {
				d, err := open(env)
				return &backlogged{Driver: d}, err
			}
		}
		return drivertest.Subject{
			Load: load, Backend: "{type: http, interval_ms: 0, url: " + server.URL + "}", Service: drivertest.Builtin(t, datasync.Name),
			Method: "flush", Arguments: `{}`, Seen: func() int { return int(seen.Load()) },
			Unreachable: server.Close, Refusing: func() { status.Store(http.StatusBadRequest) }, Silent: func() { status.Store(0) },
		}
	})
}
