package fleet

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
	"comstar/tunnel"
)

func TestATerminalIsGreetedAndListed(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.online("Hall")
		for range 3 {
			if told := <-r.hellos; !told.Equal(time.Now()) {
				t.Errorf("told %s at %s", told, time.Now())
			}
		}
		if s := r.List()[0]; !s.Online || s.Room != "Hall" || s.Version != "stand-in" {
			t.Errorf("%+v", s)
		}
	})
}

func TestALostLinkFailsCallsAndRecovers(t *testing.T) {
	for name, lose := range map[string]func(*rig){"cut": func(r *rig) { r.network.Cut() }, "silent": func(r *rig) { r.network.Stall() }} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				c, _ := r.online("hall")
				lost := time.Now().Add(time.Minute)
				time.AfterFunc(time.Minute, func() { lose(r) })
				if err := r.call("hall", -1); err == nil || !strings.Contains(err.Error(), "link to hall dropped") || time.Since(lost) > 6*time.Second {
					t.Errorf("after %s: %v", time.Since(lost), err)
				}
				synctest.Wait()
				if fault, ok := errors.AsType[*tool.Fault](r.call("hall", 1)); !ok || fault.Code != tool.Unavailable || r.List()[0].Online {
					t.Errorf("%+v: %v", r.List(), fault)
				}
				r.network.Resume()
				must.Get(r.connect(c))
				if err := r.call("hall", 1); err != nil {
					t.Error(err)
				}
			})
		})
	}
}

func TestAReconnectionStaysOnline(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c, _ := r.online("hall")
		for range 20 {
			must.Get(r.connect(c))
			if err := r.call("hall", 1); err != nil || !r.List()[0].Online {
				t.Fatalf("%+v: %v", r.List(), err)
			}
		}
	})
}

func TestAClonedKeyIsReportedWhileItTries(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c, _ := r.online("hall")
		if _, err := r.connect(&tunnel.Client{Key: c.Key, Dial: c.Dial}); !errors.Is(err, tunnel.ErrTwin) || r.List()[0].ClonedKey == "" {
			t.Errorf("%+v: %v", r.List(), err)
		}
		time.Sleep(2 * time.Minute)
		if err := r.call("hall", 1); err != nil || r.List()[0].ClonedKey != "" {
			t.Errorf("%+v: %v", r.List(), err)
		}
	})
}

func TestAVeryLargeResultCostsOnlyItsOwnCall(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.online("hall")
		if err := r.call("hall", rpc.MaxResult+1<<20); !errors.Is(err, rpc.ErrTooLarge) {
			t.Errorf("over the limit: %v", err)
		}
		for _, size := range []int{1, 2 << 20} {
			if err := r.call("hall", size); err != nil {
				t.Errorf("%d bytes: %v", size, err)
			}
			time.Sleep(time.Minute)
		}
	})
}
