//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/dev/rig"
)

const feederFile = `
name: feeder
methods:
  - {name: level, side_effect: false}
  - {name: feed}
  - {name: stop, priority: P0}
`

// A feeder is a real hub with one service, whose device answers at once over HTTP.
type feeder struct {
	hub     *rig.Hub
	keys    atomic.Int64
	stopped chan time.Time // when the device was told to stop
}

func newFeeder(t *testing.T) *feeder {
	f := &feeder{stopped: make(chan time.Time, 1)}
	device := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stop" {
			f.stopped <- time.Now()
		}
		_, _ = io.WriteString(w, "{}")
	}))
	t.Cleanup(device.Close)
	dir := rig.Files(t, map[string]string{
		"agent.yaml":  fmt.Sprintf("mcp: {services: [{path: feeder.yaml, backend: {type: http, url: %q}}]}", device.URL),
		"feeder.yaml": feederFile,
	})
	f.hub = rig.StartHub(t, rig.Flags("--config", dir+"/agent.yaml"))
	return f
}

func (f *feeder) read(c *client) error { return c.succeed("feeder_level", "{}") }
func (f *feeder) feed(c *client) error { return c.succeed("feeder_feed", f.newKey()) }
func (f *feeder) stop(c *client) error { return c.succeed("feeder_stop", f.newKey()) }

func (f *feeder) newKey() string { return fmt.Sprintf(`{"idempotency_key":"%d"}`, f.keys.Add(1)) }

func (b *bench) journal(t *testing.T) {
	f := newFeeder(t)
	var clients []*client
	for at := hubTarget(f.hub, ""); len(clients) < sessions; {
		clients = append(clients, must(at.connect(t)))
	}
	scratch := must(os.Create(filepath.Join(t.TempDir(), "synced")))
	defer scratch.Close()
	page := make([]byte, 4<<10)
	writePage := func(*client) error {
		must(scratch.WriteAt(page, 0))
		return scratch.Sync()
	}
	var syncs, reads, feeds, readRates, feedRates, stops series
	for range rounds {
		syncs = append(syncs, clients[0].times(t, writePage, 100*time.Millisecond).median())
		reads = append(reads, clients[0].times(t, f.read, 300*time.Millisecond).median())
		feeds = append(feeds, clients[0].times(t, f.feed, 300*time.Millisecond).median())
		readRates = append(readRates, rate(t, clients, f.read, 500*time.Millisecond))
		feedRates = append(feedRates, rate(t, clients, f.feed, 500*time.Millisecond))
		stops = append(stops, f.stopsAmidFeeds(t, clients).quantile(0.99))
	}
	b.note("Writing and syncing 4 KiB on this disk", syncs, " ms")
	b.note("Median journalled call, to a device over HTTP", feeds, " ms")
	b.note("The same ÷ a read of that device", feeds.over(reads), "×")
	b.note("Journalled calls a second", feedRates, "")
	b.note("The same ÷ reads", feedRates.over(readRates), "×")
	b.note("P0 from client to device, p99, while those calls take all that they can", stops, " ms")

	// Only inside the hub can the driver's moment be told from the network's.
	starts := b.metric(t, "service", "UrgentStart/work=1ms", "p99-ms", "-test.benchtime=500x", fmt.Sprint("-test.count=", rounds))
	b.atMost("P0 from call to driver, p99, with a busy journal", starts, 10, " ms")
}

// stopsAmidFeeds has one client stop the device again and again, while the others feed.
func (f *feeder) stopsAmidFeeds(t *testing.T, clients []*client) (waits series) {
	const span = 2 * time.Second
	var feeding sync.WaitGroup
	defer feeding.Wait()
	feeding.Go(func() { rate(t, clients[1:], f.feed, span) })
	for end := time.Now().Add(span); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		began := time.Now()
		if err := f.stop(clients[0]); err != nil {
			t.Fatal(err)
		}
		waits = append(waits, 1000*(<-f.stopped).Sub(began).Seconds())
	}
	return waits
}
