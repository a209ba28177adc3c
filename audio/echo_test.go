//go:build cgo

package audio

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"comstar/internal/dev/acoustic"
	"comstar/internal/dev/pulsetest"
)

func TestTheMicrophoneStopsHearingTheSpeaker(t *testing.T) {
	onBothBackends(t, func(t *testing.T, rig *pulsetest.Rig, backend string) {
		const length, level, stretch = 30 * time.Second, -20, 25
		rig.Echo(t)
		s := open(t, Config{Backend: backend, Volume: &Volume{Percent: 100}})
		tap := s.Tap(0)
		defer tap.Close()
		ctx, cancel := context.WithTimeout(t.Context(), length)
		noise := acoustic.Hiss(length, level, rand.New(rand.NewPCG(1, 2)))
		playAsync(ctx, s, Sound{Samples: noise.PCM(), Rate: captureRate})
		defer cancel()

		loudest := -100.0
		for quiet := 0; quiet < stretch; {
			frame, err := tap.Read(ctx)
			if err != nil {
				t.Fatalf("an echo at %.1f dB never stayed 15 dB down for %d frames: %v", loudest, stretch, err)
			}
			now := acoustic.FromPCM(frame.Samples[:]).Level()
			loudest = max(loudest, now)
			quiet++
			if now > loudest-15 || now < -90 || loudest < level-10 || frame.Played == nil { // a dropout is no proof
				quiet = 0
			}
		}
	})
}
