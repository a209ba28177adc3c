package display

import (
	"fmt"
	"io"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"comstar/internal/dev/must"
)

func cpuTime(b *testing.B) time.Duration {
	var usage unix.Rusage
	must.Succeed(b, unix.Getrusage(unix.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func heapMiB() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc) / (1 << 20)
}

func within(b *testing.B, got, budget float64, unit string) {
	b.ReportMetric(got, unit)
	if got > budget {
		b.Errorf("%.2f %s is over the budget of %v", got, unit, budget)
	}
}

// BenchmarkRunning leaves an 800×480 screen to itself for five seconds of real
// time, in which the minute changes.
func BenchmarkRunning(b *testing.B) {
	for _, c := range []struct {
		name   string
		scene  Scene
		budget float64
	}{
		{"avatar", Scene{Mode: Avatar}, 10},
		{"listening", Scene{Mode: Avatar, Listening: true}, 10},
		{"asleep", Scene{Mode: Avatar, Asleep: true}, 5},
		{"clock", Scene{Mode: Clock, TimeKnown: true}, 0.3},
	} {
		b.Run(c.name, func(b *testing.B) {
			heap, s := heapMiB(), openVirtual(b, Config{})
			c.scene.Link, c.scene.TimeOffset = Online, time.Duration(57-time.Now().Second())*time.Second
			show(b, s, c.scene)
			must.Succeed(b, s.WritePNG(io.Discard))
			runtime.GC()
			cpu := cpuTime(b)
			for b.Loop() {
				time.Sleep(5 * time.Second)
			}
			within(b, 100*float64(cpuTime(b)-cpu)/float64(b.Elapsed()), c.budget, "%core")
			within(b, heapMiB()-heap, 3, "MiB")
		})
	}
}

func BenchmarkAvatarFrame(b *testing.B) {
	for _, c := range []struct{ width, height, bits, rotate int }{{800, 480, 32, 0}, {800, 480, 16, 0}, {800, 480, 16, 90},
		{1920, 1080, 32, 0}, {1920, 1080, 16, 0}} {
		b.Run(fmt.Sprintf("%dx%d/%dbit/%d", c.width, c.height, c.bits, c.rotate), func(b *testing.B) {
			device, err := virtualPanel(c.width, c.height, c.rotate)
			must.Succeed(b, err)
			if c.bits == 16 {
				device.drawer, err = newSurface("", make([]byte, c.width*c.height*2), rgb565(c.width, c.height), c.rotate)
				must.Succeed(b, err)
			}
			size := device.drawer.Bounds().Size()
			s := &Screen{scene: ordinary(Avatar), panel: device, picture: testPicture(b, size.X, size.Y)}
			now, cpu := s.frame(noon()), cpuTime(b)
			b.ReportAllocs()
			for b.Loop() {
				now = s.frame(now)
			}
			b.ReportMetric(100*float64(cpuTime(b)-cpu)/float64(b.N)/float64(awakeFrame), "%core")
		})
	}
}

func BenchmarkPNG(b *testing.B) {
	s := openVirtual(b, Config{})
	show(b, s, ordinary(Avatar))
	cpu := cpuTime(b)
	b.ReportAllocs()
	for b.Loop() {
		s.png.version = 0
		must.Succeed(b, s.WritePNG(io.Discard))
	}
	b.ReportMetric(float64(cpuTime(b)-cpu)/1e6/float64(b.N), "cpu-ms/op")
}
