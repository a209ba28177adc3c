package update

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/platform/watchdog"
	"comstar/internal/protocol/terminal"
)

// startingFile is there from an update's start until it has run for settleTime, or has been stopped.
// It is empty, so that a full disk takes it.
const startingFile = "starting"

const (
	settleTime = 5 * time.Minute
	// restartPause comes between two starts of an update that has failed.
	restartPause = 500 * time.Millisecond
)

// noteStart reports false if the last start did not settle, or if this one cannot be noted.
func (f folder) noteStart() bool {
	file, err := os.OpenFile(f.path(startingFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return false
	}
	_ = file.Close()
	_ = flush(string(f))
	return true
}

func (f folder) clearStart() { _ = os.Remove(f.path(startingFile)) }

// supervise runs the good update as a child, and returns nil only once ctx has ended.
//
// A start that did not settle proves nothing, since a power cut leaves the same trace. So only
// failures that this process lives to see count. The update is rolled back if it fails twice, an earlier
// version then works, and it fails once more: a bad configuration or a busy port fails them all.
func (l *launcher) supervise(ctx context.Context, good string) error {
	l.log.Info("the update's last start ended early, so this one is watched", "sha256", good)
	feeding, stopFeeding := context.WithCancel(ctx)
	var feeder sync.WaitGroup
	defer feeder.Wait()
	defer stopFeeding()
	// The child's heartbeat is checked here, in place of the watchdog.
	feeder.Go(func() { watchdog.Feed(feeding, l.log, func(context.Context) error { return nil }) })

	const failuresAllowed = 2
	var fallback string
	for failures := 1; ; failures++ {
		lasted, failure := l.runChild(ctx, good, false)
		switch s, _ := l.load(); {
		case ctx.Err() != nil:
			return nil
		case s.Last.Outcome == terminal.OnTrial:
			return l.startOver()
		case lasted >= settleTime:
			return fmt.Errorf("run the update: %w", failure)
		case failures > failuresAllowed:
			return l.rollBack(s, fallback, failure)
		case failures == failuresAllowed:
			var found bool
			fallback, found = l.findFallback(ctx, s)
			if !found && ctx.Err() == nil {
				return fmt.Errorf("run the update: %w, and no earlier version starts either; the lines above say why", failure)
			}
		}
		l.log.Warn("the update failed; starting it again", "why", failure)
		if !wakeup.Sleep(ctx, restartPause) {
			return nil
		}
	}
}

// findFallback returns the newest earlier version that starts and is healthy. The installed one has no checksum.
func (l *launcher) findFallback(ctx context.Context, s state) (sum string, found bool) {
	candidates := []string{""}
	if s.Previous != "" && verify(l.program(s.Previous), s.Previous) == nil {
		candidates = []string{s.Previous, ""}
	}
	for _, candidate := range candidates {
		if _, err := l.runChild(ctx, candidate, true); err == nil {
			return candidate, true
		}
	}
	return "", false
}

// rollBack becomes the fallback, even if the disk refuses to record that.
func (l *launcher) rollBack(s state, fallback string, failure error) error {
	s.Dropped = fmt.Sprintf("it passed its trial, and then failed at every start: %s", failure)
	l.log.Warn("rolled an update back", "sha256", s.Good, "why", s.Dropped)
	if s.Last.SHA256 == s.Good {
		s.Last.Outcome, s.Last.Why = terminal.RolledBack, s.Dropped
	}
	s.Good, s.Previous = fallback, ""
	if err := l.save(s); err != nil {
		l.log.Error("could not record which version runs; check the disk", "why", err)
	} else {
		l.prune(s)
	}
	l.noteStart()
	return fmt.Errorf("start %s: %w", l.file(fallback), l.become(fallback))
}
