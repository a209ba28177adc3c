package acoustic

import (
	"math"
	"math/bits"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"time"
)

// Room is the impulse response of a path with unit energy: the direct sound after delay, and then noise that
// falls by 60 dB in rt60. The direct sound has so many dB more energy than that tail.
func Room(delay, rt60 time.Duration, direct float64, random *rand.Rand) Sound {
	const firstReflection = 3 * time.Millisecond
	tail := Silence(rt60)
	for i := Samples(firstReflection); i < len(tail); i++ {
		tail[i] = float32(random.NormFloat64() * ratio(-60*float64(i)/float64(len(tail))))
	}
	unit := func(s Sound) Sound { return s.At(Sound{1}.Level() - 10*math.Log10(float64(len(s)))) }
	tail = unit(tail.Gain(60))
	tail[0] = float32(ratio(direct))
	return slices.Concat(Silence(delay), unit(tail.Gain(60)))
}

// Through is s as it arrives by a path from [Room], and no longer than s.
func (s Sound) Through(path Sound) Sound {
	size := 2 << bits.Len(uint(len(path)))
	response := spectrum(path, size)
	out := make(Sound, len(s)+size)
	for at := 0; at < len(s); at += size / 2 {
		block := spectrum(s[at:min(at+size/2, len(s))], size)
		for k := range block {
			block[k] = cmplx.Conj(block[k] * response[k])
		}
		fft(block)
		for i, sample := range block {
			out[at+i] += float32(real(sample) / float64(size))
		}
	}
	return out[:len(s)]
}

func spectrum(s Sound, size int) []complex128 {
	z := make([]complex128, size)
	for i, sample := range s {
		z[i] = complex(float64(sample), 0)
	}
	fft(z)
	return z
}

func fft(z []complex128) {
	for i := range z {
		if j := int(bits.Reverse(uint(i)) >> (bits.UintSize + 1 - bits.Len(uint(len(z))))); j > i {
			z[i], z[j] = z[j], z[i]
		}
	}
	for half := 1; half < len(z); half *= 2 {
		step := cmplx.Rect(1, -math.Pi/float64(half))
		for start := 0; start < len(z); start += 2 * half {
			turn := complex(1, 0)
			for i := start; i < start+half; i++ {
				odd := z[i+half] * turn
				z[i], z[i+half] = z[i]+odd, z[i]-odd
				turn *= step
			}
		}
	}
}

// Drift is s as recorded by a clock that is so many parts in a million faster than the one that plays it.
func (s Sound) Drift(ppm float64) Sound {
	const reach = 16
	out := make(Sound, len(s))
	for i := range out {
		position := float64(i)/(1+ppm/1e6) + 1e-7 // never a whole number
		whole := int(position)
		sine := math.Sin(math.Pi * (position - float64(whole)))
		var sum float64
		for j := max(0, whole-reach+1); j <= min(len(s)-1, whole+reach); j++ {
			distance := position - float64(j)
			window := 1 - distance*distance/(reach*reach)
			sign := float64(1 - 2*((whole-j)&1))
			sum += float64(s[j]) * sign * sine / (math.Pi * distance) * window * window
		}
		out[i] = float32(sum)
	}
	return out
}

// Distort is s from a small speaker that saturates softly at four times the signal's mean level.
func (s Sound) Distort() Sound {
	ceiling := 4 * 32768 * ratio(s.Level())
	out := make(Sound, len(s))
	for i, sample := range s {
		out[i] = float32(ceiling * math.Tanh(float64(sample)/ceiling))
	}
	return out
}
