package display

import (
	"fmt"
	"time"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/machine"
)

// checkEvery is how often a missing device is looked for, and a present one is
// asked whether it is still the same.
const checkEvery = 3 * time.Second

func (s *Screen) run() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-s.stop:
			return
		case <-s.wake:
		case <-timer.C:
		}
		// Rest twice as long as the work took: a slow machine gets fewer frames.
		began := time.Now()
		next := s.step(began)
		timer.Reset(max(time.Until(next), min(2*time.Since(began), asleepFrame)))
	}
}

// step does whatever is due, and returns when more will be.
func (s *Screen) step(now time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !now.Before(s.nextCheck) {
		s.checkDevice(now)
	}
	next := s.frame(now)
	if s.panel == nil || s.panel.kernel != nil {
		return earlier(next, s.nextCheck)
	}
	return next
}

// frame brings the device up to date, and returns when the picture next changes.
func (s *Screen) frame(now time.Time) time.Time {
	reaction := tone(s.tone.Swap(int32(noTone)))
	if s.panel == nil || s.scene.Mode == "" {
		return now.Add(time.Hour)
	}
	if reaction != noTone {
		s.picture.reaction = cue{reaction, now}
	}
	if v := s.volume.Swap(nil); v != nil {
		s.picture.volume = *v
	}
	s.picture.speech = s.speech.Load()
	damage, next := s.picture.update(s.scene, now)
	light := s.scene.light()
	if len(damage) > 0 || light != s.panel.light {
		s.version.Add(1)
	}
	if err := s.panel.present(s.picture, damage, light); err != nil {
		s.lose(err)
	}
	return next
}

func (s *Screen) checkDevice(now time.Time) {
	s.nextCheck = now.Add(machine.Idle(checkEvery))
	if s.panel != nil {
		err := s.panel.check()
		if err == nil {
			return
		}
		s.lose(err)
	}
	found, err := s.find()
	if err != nil {
		s.report(err)
		return
	}
	size := found.drawer.Bounds().Size()
	pic, err := newPicture(size, now)
	if err != nil {
		_ = found.close()
		s.report(err)
		return
	}
	found.log = s.log
	s.panel, s.picture, s.problem = found, pic, nil
	s.version.Add(1)
	name := found.drawer.String()
	s.status.Store(&Status{OK: true, Name: name, Width: size.X, Height: size.Y})
	s.log.Info("screen found", "name", name, "width", size.X, "height", size.Y, "backlight", found.backlight != nil)
}

func (s *Screen) lose(cause error) {
	name := s.panel.drawer.String()
	_ = s.detach() // a device that has gone cannot be put back in order
	s.report(hint.Add(fmt.Errorf("draw on %s: %w", name, cause), "check its cable, and it is picked up again by itself"))
}

func (s *Screen) detach() error {
	if s.picture != nil {
		s.picture.typeface.release()
	}
	old := s.panel
	s.panel, s.picture = nil, nil
	if old == nil {
		return nil
	}
	return old.close()
}

// report logs a problem once, however long it lasts.
func (s *Screen) report(cause error) {
	if old := s.status.Load(); old == nil || old.Problem != cause.Error() {
		s.log.Warn("no screen", "problem", cause)
	}
	s.setProblem(cause)
}

func (s *Screen) setProblem(cause error) {
	s.problem = fmt.Errorf("%w: %w", ErrNoScreen, cause)
	status := Status{Problem: cause.Error(), Off: s.find == nil}
	status.Cause, status.Hint = hint.Split(cause)
	s.status.Store(&status)
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
