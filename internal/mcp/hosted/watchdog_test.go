package hosted

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestWhenAChildHasHung(t *testing.T) {
	const never = 0
	// timeOut is a call that gets no answer in its 30 s.
	timeOut := func(w *watchdog) {
		w.tryAdmit()
		sent := time.Now()
		time.Sleep(30 * time.Second)
		w.abandoned(sent, time.Now())
	}
	for name, c := range map[string]struct {
		story func(*watchdog)
		want  time.Duration
	}{
		"silence after a timeout": {timeOut, 50 * time.Second},
		"silence after a hang-up, until the call's own deadline": {func(w *watchdog) {
			w.tryAdmit()
			w.abandoned(time.Now(), time.Now().Add(10*time.Minute))
		}, 10*time.Minute + 20*time.Second},
		"log lines": {func(w *watchdog) {
			timeOut(w)
			time.Sleep(10 * time.Second)
			w.heard("notifications/message", "")
		}, 50 * time.Second},
		"progress": {func(w *watchdog) {
			timeOut(w)
			time.Sleep(10 * time.Second)
			w.heard("notifications/progress", "")
		}, 60 * time.Second},
		"a late answer": {func(w *watchdog) {
			timeOut(w)
			time.Sleep(19 * time.Second)
			w.heard("", "1")
		}, never},
		"another caller's slow call": {func(w *watchdog) {
			w.tryAdmit()
			timeOut(w)
			time.Sleep(9 * time.Minute)
			w.heard("", "1")
			w.finished()
		}, never},
		"one call is never answered": {func(w *watchdog) {
			for range 3 {
				timeOut(w)
				w.heard("", probeID)
				w.heard("", "2")
			}
		}, never},
		"only the probe is answered": {func(w *watchdog) {
			for range 2 {
				timeOut(w)
				w.heard("", probeID)
			}
		}, 80 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w, began := &watchdog{limit: defaultHang, probe: func() {}}, time.Now()
				verdict := make(chan time.Duration, 1)
				go func() {
					if w.awaitHang(t.Context()) {
						verdict <- time.Since(began)
					}
				}()
				c.story(w)
				var got time.Duration
				select {
				case got = <-verdict:
				case <-time.After(time.Hour):
				}
				if got != c.want || w.tryAdmit() != (c.want == never) {
					t.Errorf("it hung after %s; want %s", got, c.want)
				}
			})
		})
	}
}
