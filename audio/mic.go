package audio

import (
	"errors"
	"sync"
	"sync/atomic"

	"comstar/internal/platform/hint"
	"comstar/internal/terminal/echo"
)

var errMuted = errors.New("muted")

// A mic captures for as long as it is not muted.
type mic struct {
	mu    sync.Mutex
	slot  *slot
	muted bool
	tape  tape
	flow  atomic.Pointer[flow] // written under mu
}

func newMic(config Config, shared *timeline) *mic {
	m := &mic{muted: config.MicMuted, tape: tape{timeline: shared, canceller: echo.NewCanceller(&shared.played)}}
	m.slot = newSlot(kindMic, config.Mic, config, m.attach, m.release)
	return m
}

func (m *mic) attach() error {
	flow, err := startFlow(m.slot.backend, m.slot.device, m.tape.write)
	if err != nil {
		return err
	}
	m.flow.Store(flow)
	return flow.settle()
}

func (m *mic) release() {
	if flow := m.flow.Load(); flow != nil {
		flow.stop()
		m.flow.Store(nil)
		m.tape.timeline.stop()
	}
}

func (m *mic) poll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.update()
}

func (m *mic) setMuted(muted bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.muted = muted
	m.update()
}

// update leaves its outcome in the slot's status.
func (m *mic) update() {
	if m.muted {
		m.slot.tried = nil
		_ = m.slot.fail(errMuted)
		m.tape.erase()
		return
	}
	if flow := m.flow.Load(); flow != nil {
		if err := flow.check(); err != nil {
			_ = m.slot.fail(m.slot.explain("record from", err))
		}
	}
	_ = m.slot.refresh(false)
}

func (m *mic) status() DeviceStatus {
	status := *m.slot.status.Load()
	if flow := m.flow.Load(); status.OK && flow != nil {
		if err := flow.check(); err != nil {
			return status.failed(hint.Add(err, "check that the microphone is plugged in"))
		}
	}
	return status
}

func (m *mic) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.slot.close()
}
