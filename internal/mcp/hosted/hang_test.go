//go:build unix

package hosted

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"comstar/internal/dev/wait"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// makeFIFO returns what ends the stand-in's tool "block".
func (b *bench) makeFIFO() (unblock func()) {
	path := filepath.Join(b.spec.target.dir, "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		b.t.Fatal(err)
	}
	return func() { _ = os.WriteFile(path, nil, 0o600) }
}

// overdue is a context whose deadline has passed by the time that it is cancelled.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Time{}.Add(1), true }

// block calls the tool "block", and runs then once the child is inside it.
func (b *bench) block(ctx context.Context, then func()) (tool.Result, error) {
	return b.call(ctx, tool.Call{
		Tool: "block", Params: json.RawMessage(`{"_meta":{"progressToken":1}}`), Notify: func(string, json.RawMessage) { then() },
	})
}

func TestAHungChildIsRestarted(t *testing.T) {
	b := start(t, standInCommand()+"hang_timeout: 100ms")
	b.waitTools("p_last p_who ")
	b.makeFIFO()
	first := b.want("resident", "who", "")
	ctx, timeOut := context.WithCancel(t.Context())
	if _, err := b.block(overdue{ctx}, timeOut); err == nil || rpc.Unsent(err) {
		t.Errorf("the call that hung gave %v", err)
	}
	wait.For(t, "health to say so", func() bool { return strings.Contains(b.Health()[0].LastError, "it hung") })
	if who := b.want("resident", "who", ""); who == first || strings.Contains(who, "code") {
		t.Errorf("the child was %s, and the next call gave %s", first, who)
	}
	b.waitGone(first)
	if found := b.members[0].check(t.Context()); !strings.Contains(found.Detail, "it hung") || b.Health()[0].State != "running" {
		t.Errorf("doctor found %+v, and health is %v", found, b.Health())
	}
}

func TestACallAfterAHangWaitsForTheNextChild(t *testing.T) {
	b := start(t, standInCommand()+"hang_timeout: 100ms")
	b.waitTools("p_last p_who ")
	b.makeFIFO()
	ctx, timeOut := context.WithCancel(t.Context())
	_, _ = b.block(overdue{ctx}, timeOut)
	if who := b.want("resident", "who", ""); strings.Contains(who, "code") {
		t.Errorf("the call gave %s", who)
	}
}

func TestASlowSingleThreadedChildOutlivesItsCaller(t *testing.T) {
	b := start(t, standInCommand()+"hang_timeout: 100ms")
	b.waitTools("p_last p_who ")
	unblock := b.makeFIFO()
	first := b.want("resident", "who", "")
	ctx, hangUp := context.WithTimeout(t.Context(), time.Hour)
	_, _ = b.block(ctx, hangUp)

	impatient, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := b.call(impatient, tool.Call{Tool: "who"}); !rpc.Unsent(err) {
		t.Errorf("a call meanwhile gave %v", err)
	}
	unblock()
	b.want("resident", "who", first)
}
