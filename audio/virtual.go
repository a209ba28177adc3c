package audio

import (
	"sync"
	"time"
)

// virtualBackend simulates a speaker that nobody hears and a silent
// microphone, both in real time.
type virtualBackend struct{}

func (virtualBackend) list() (devices []endpoint, _ error) {
	for _, kind := range []string{kindSpeaker, kindMic} {
		devices = append(devices, endpoint{Device: Device{
			Kind: kind, Backend: backendVirtual, ID: backendVirtual, Name: "virtual (simulated)", Default: true,
		}})
	}
	return devices, nil
}

func (virtualBackend) start(device endpoint, transfer func([]byte)) (func(), error) {
	const period = 40 * time.Millisecond
	pcm := make([]byte, 2*device.rate()/int(time.Second/period))
	stopped := make(chan struct{})
	var clock sync.WaitGroup
	clock.Go(func() {
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		for {
			transfer(pcm)
			select {
			case <-ticker.C:
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		clock.Wait()
	}, nil
}

func (virtualBackend) close() {}
