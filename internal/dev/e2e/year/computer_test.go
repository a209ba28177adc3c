//go:build year

package year

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"testing/fstest"
	"time"
)

// A computer runs one program. Only one trouble at a time starts or stops it.
type computer struct {
	house   *house
	name    string
	host    *host
	disk    *disk
	ram     string // a folder that a power cut empties
	control string // a terminal's HOST:PORT
	feeder  *feeder
	program func(context.Context, *slog.Logger) error

	cancel context.CancelFunc
	ended  chan struct{}

	mu       sync.Mutex
	boot     string
	bootedAt time.Time
	updating bool // its program is about to end by itself
	volumes  []int
}

func (c *computer) start() {
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), hostKey{}, c.host))
	ended := make(chan struct{})
	c.cancel, c.ended = cancel, ended
	go func() {
		defer close(ended)
		err := c.program(ctx, slog.New(logHandler{c}))
		c.mu.Lock()
		defer c.mu.Unlock()
		if err != nil || ctx.Err() == nil && !c.updating {
			c.house.miss(now(), "the %s's program ended: %v", c.name, err)
		}
	}()
	time.Sleep(time.Second)
}

func (c *computer) stop() {
	const stopLimit = 30 * time.Second
	c.cancel()
	select {
	case <-c.ended:
	case <-time.After(stopLimit):
		c.house.miss(now(), "the %s's program has not stopped in %s", c.name, stopLimit)
		<-c.ended
	}
}

// kill is SIGKILL or a power cut, which a goroutine cannot be given. From this moment the program reaches nobody,
// and what it writes while it stops is undone.
func (c *computer) kill() {
	c.house.network.power(c.host, false)
	restore := c.disk.freeze()
	c.stop()
	restore()
}

func (c *computer) powerOn() {
	must(os.RemoveAll(c.ram))
	must(os.Mkdir(c.ram, 0o700))
	c.mu.Lock()
	c.boot, c.bootedAt = rand.Text(), now()
	c.mu.Unlock()
	c.house.network.power(c.host, true)
}

// Open makes the computer its own root folder, as far as the bridge reads that.
func (c *computer) Open(name string) (fs.File, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return fstest.MapFS{
		"proc/sys/kernel/random/boot_id": {Data: []byte(c.boot)},
		"proc/uptime":                    {Data: fmt.Appendf(nil, "%.2f 0", now().Sub(c.bootedAt).Seconds())},
	}.Open(name)
}

// logHandler tells the model of each bell, which a terminal rings with or without its hub.
type logHandler struct{ *computer }

func (l logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (l logHandler) WithAttrs([]slog.Attr) slog.Handler               { return l }
func (l logHandler) WithGroup(string) slog.Handler                    { return l }

func (l logHandler) Handle(_ context.Context, record slog.Record) error {
	if l.house.network.isOff(l.host) {
		return nil
	}
	attrs := map[string]slog.Value{}
	for attr := range record.Attrs {
		attrs[attr.Key] = attr.Value
	}
	switch record.Message {
	case "a timer is ringing":
		l.house.rang(bell{l.computer, int(attrs["id"].Int64())})
	case "a timer was missed":
		l.house.timers.note(bell{l.computer, int(attrs["id"].Int64())}, func(h *heard) { h.loggedMissed = true })
	}
	if *logFile != "" {
		fmt.Fprintln(l.house.log, stamp(now()), l.name, record.Level, record.Message, attrs)
	}
	return nil
}
