package audio

import (
	"errors"
	"sync/atomic"
	"time"
)

const (
	// A device that vanishes gives no notice: its frames just stop.
	stallLimit = 500 * time.Millisecond
	startLimit = 1500 * time.Millisecond
	// settleTime is long enough for a device with no clock to give itself away.
	settleTime = 50 * time.Millisecond
)

var (
	errStalled = errors.New("audio stopped flowing")
	errUnpaced = errors.New("it does not run in real time, like ALSA's null device")
)

// A flow is a running device, and the evidence that it is really running.
type flow struct {
	stop     func()
	rate     int
	began    time.Time
	frames   atomic.Int64
	deadline atomic.Int64 // for the next frames, as a duration since began
}

func startFlow(b backend, device endpoint, transfer func([]byte)) (*flow, error) {
	s := &flow{rate: device.rate(), began: time.Now()}
	stop, err := b.start(device, func(pcm []byte) {
		transfer(pcm)
		limit := stallLimit
		if device.drowsy || s.frames.Load() < int64(s.rate/10) {
			limit = startLimit // it may fill its buffer first, and wake up afterwards
		}
		s.deadline.Store(int64(time.Since(s.began) + limit))
		s.frames.Add(int64(len(pcm) / 2))
	})
	if err != nil {
		return nil, err
	}
	s.stop = stop
	s.deadline.CompareAndSwap(0, int64(time.Since(s.began)+startLimit))
	return s, nil
}

func (s *flow) check() error {
	age := time.Since(s.began)
	switch {
	case age > time.Duration(s.deadline.Load()):
		return errStalled
	case float64(s.frames.Load())/float64(s.rate) > 2*age.Seconds()+0.5:
		return errUnpaced
	}
	return nil
}

// settle waits until frames are flowing at a believable pace.
func (s *flow) settle() error {
	time.Sleep(settleTime)
	for s.frames.Load() == 0 && s.check() == nil {
		time.Sleep(settleTime / 5)
	}
	return s.check()
}

// probe proves a device, since not every listed one opens. A speaker gets silence.
func probe(b backend, device endpoint) error {
	s, err := startFlow(b, device, func(pcm []byte) { clear(pcm) })
	if err != nil {
		return err
	}
	defer s.stop()
	return s.settle()
}
