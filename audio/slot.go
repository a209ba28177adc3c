package audio

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"comstar/internal/platform/hint"
)

const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 30 * time.Second
)

// A slot keeps the speaker or the microphone attached to the right device as
// devices come and go. Its owner's lock guards everything but status and wantsHDMI.
type slot struct {
	kind, want string
	log        *slog.Logger
	backends   *backends
	attach     func() error // takes up backend and device
	release    func()       // stops using them; harmless when repeated

	backend backend // nil while there is no device
	device  endpoint
	problem error // why there is none
	closed  bool
	status  atomic.Pointer[DeviceStatus]

	wantsHDMI atomic.Bool

	// Failing to open is costly and noisy, so the same choices are tried ever
	// more rarely, and new ones at once.
	triedOn backend
	tried   []endpoint
	retry   backoff // while none opens
	upgrade backoff // while only a worse one does
}

type backoff struct {
	delay time.Duration
	until time.Time
}

func (b *backoff) waiting() bool { return time.Now().Before(b.until) }

func (b *backoff) extend() {
	b.delay = max(firstRetry, min(2*b.delay, lastRetry))
	b.until = time.Now().Add(b.delay)
}

func newSlot(kind, want string, config Config, attach func() error, release func()) *slot {
	s := &slot{kind: kind, log: config.Log, backends: newBackends(config.Backend), attach: attach, release: release}
	s.setWant(want)
	return s
}

// setWant takes effect at the next refresh.
func (s *slot) setWant(want string) {
	if s.backends.want == backendVirtual {
		want = ""
	}
	s.want, s.tried = want, nil
	s.wantsHDMI.Store(isHDMI(want))
}

// refresh looks at the devices, and returns nil if one is then attached. A
// busy slot keeps a device that still exists, even when a better one has come.
func (s *slot) refresh(busy bool) error {
	if s.closed {
		return errClosed
	}
	backend, devices, err := s.backends.list(s.detach)
	var choices []endpoint
	if err == nil {
		choices, err = choose(devices, s.kind, s.want)
	}
	if err != nil {
		s.tried = nil
		return s.fail(err)
	}
	unchanged := backend == s.triedOn && slices.EqualFunc(choices, s.tried, endpoint.same)
	present := backend == s.backend && slices.ContainsFunc(choices, s.device.same)
	switch {
	case present && s.device.same(choices[0]):
		s.triedOn, s.tried, s.device = backend, choices, choices[0]
		s.reportReady()
		return nil
	case present && (busy || unchanged && !s.betterOpens()):
		s.device = choices[slices.IndexFunc(choices, s.device.same)]
		return nil
	case !unchanged:
		s.triedOn, s.tried, s.retry = backend, choices, backoff{}
	case s.retry.waiting():
		return s.problem
	}
	return s.attachFirst(backend, choices)
}

// betterOpens tries the choices that rank above the device in use, which it leaves running.
// A card may be listed a moment before it works; one that has failed for half a minute is left alone.
func (s *slot) betterOpens() bool {
	if s.upgrade.delay == lastRetry || s.upgrade.waiting() {
		return false
	}
	s.upgrade.extend()
	better := s.tried[:slices.IndexFunc(s.tried, s.device.same)]
	return slices.ContainsFunc(better, func(device endpoint) bool { return probe(s.backend, device) == nil })
}

func (s *slot) attachFirst(backend backend, choices []endpoint) error {
	var failure error
	for _, device := range choices {
		s.detach()
		s.backend, s.device = backend, device
		err := s.attach()
		if err == nil {
			s.problem, s.retry, s.upgrade = nil, backoff{}, backoff{}
			s.upgrade.extend()
			s.reportReady()
			return nil
		}
		failure = cmp.Or(failure, s.explain("open", err))
	}
	s.retry.extend()
	return s.fail(failure)
}

func (s *slot) reportReady() {
	why := s.device.reason(s.want)
	if best := s.tried[0]; !best.same(s.device) {
		why = fmt.Sprintf("%q did not open", best.Name)
	}
	s.report(DeviceStatus{OK: true, Name: s.device.Name, Backend: s.device.Backend, Why: why, hdmi: s.device.hdmi})
}

func (s *slot) explain(step string, cause error) error {
	return hint.Add(fmt.Errorf("%s %s %q: %w", step, s.kind, s.device.Name, cause),
		"check that it is plugged in and that no other program holds it")
}

// fail lets go of the device, reports problem and returns it.
func (s *slot) fail(problem error) error {
	s.detach()
	s.problem = problem
	s.report(DeviceStatus{Backend: s.backends.want}.failed(problem))
	return problem
}

func (s *slot) detach() {
	s.release()
	s.backend = nil
}

func (s *slot) report(status DeviceStatus) {
	if old := s.status.Swap(&status); s.closed || old != nil && *old == status {
		return
	}
	switch {
	case status.OK:
		s.log.Info(s.kind+" ready", "name", status.Name, "backend", status.Backend, "why", status.Why)
	case errors.Is(s.problem, errMuted), errors.Is(s.problem, errOff):
		s.log.Info(s.kind+" not in use", "reason", status.Problem)
	default:
		s.log.Warn(s.kind+" unavailable", "problem", status.Problem)
	}
}

func (s *slot) close() {
	s.closed = true
	_ = s.fail(errClosed)
	s.backends.close()
}
