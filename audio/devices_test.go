//go:build cgo

package audio

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/wait"
)

func TestDevicesLeavesOutMonitorsAndNull(t *testing.T) {
	startRig(t)
	for backend, want := range map[string][]Device{
		"auto": {{"speaker", "pulse", "spk", "Speaker", true}, {"microphone", "pulse", "mic", "Microphone", true}},
		"alsa": {{"speaker", "alsa", "default", "Test card", true}, {"microphone", "alsa", "default", "Test card", true}},
	} {
		if got, err := Devices(backend); !slices.Equal(got, want) {
			t.Errorf("%s: %v, %v", backend, got, err)
		}
	}
}

func TestMutedMicIsClosed(t *testing.T) {
	onBothBackends(t, func(t *testing.T, rig *pulsetest.Rig, backend string) {
		s := open(t, Config{Backend: backend, MicMuted: true})
		for i, muted := range []bool{true, false, true} {
			if i > 0 {
				s.SetMicMuted(muted)
			}
			status, streams := s.Status().Mic, rig.CaptureStreams(t)
			if status.OK == muted || (status.Problem == "muted") != muted || (streams == 0) != muted {
				t.Fatalf("muted %v: status %+v, %d streams", muted, status, streams)
			}
		}
	})
}

func descriptors(t *testing.T) int {
	entries, err := os.ReadDir("/proc/self/fd")
	must.Succeed(t, err)
	return len(entries)
}

func TestUnpluggedMicIsNotReplacedByAMonitor(t *testing.T) {
	rig := startRig(t)
	s := open(t, Config{})
	before := descriptors(t)
	for range 2 {
		rig.UnplugMic(t)
		wait.For(t, "the microphone is missed", func() bool { return strings.Contains(s.Status().Mic.Problem, "found no") })
		for range 20 {
			s.mic.poll()
		}
		if streams := rig.Pactl(t, "list", "short", "source-outputs"); streams != "" || s.Status().Mic.OK {
			t.Fatalf("status %+v, streams %q", s.Status().Mic, streams)
		}
		rig.PlugMic(t)
		wait.For(t, "the microphone is back", func() bool { return s.Status().Mic.OK })
	}
	if after := descriptors(t); after > before {
		t.Errorf("descriptors grew from %d to %d", before, after)
	}
}

func TestALSANullIsNoDeviceUnderAnyName(t *testing.T) {
	config := filepath.Join(t.TempDir(), "asound.conf")
	must.Succeed(t, os.WriteFile(config, []byte(`pcm.default { type null hint.description "Nothing" }`), 0o600))
	t.Setenv("ALSA_CONFIG_PATH", config)
	status := open(t, Config{Backend: "alsa"}).Status()
	for _, device := range []DeviceStatus{status.Speaker, status.Mic} {
		if device.OK || !strings.Contains(device.Problem, errUnpaced.Error()) {
			t.Errorf("status %+v", device)
		}
	}
}

func TestALSADeviceReturnsUnderAnotherNumber(t *testing.T) {
	rig := startRig(t)
	config := filepath.Join(t.TempDir(), "asound.conf")
	t.Setenv("ALSA_CONFIG_PATH", config)
	plug := func(number int) {
		text := fmt.Sprintf(`pcm.card%d { type pulse device mic hint.description "USB Mic" }`, number)
		must.Succeed(t, os.WriteFile(config+".new", []byte(text), 0o600))
		must.Succeed(t, os.Rename(config+".new", config))
	}
	plug(1)
	s := open(t, Config{Backend: "alsa", Speaker: "absent", Mic: "usb"})
	must.Succeed(t, os.Truncate(config, 0))
	s.mic.poll()
	if s.Status().Mic.OK || rig.CaptureStreams(t) != 0 {
		t.Fatalf("unplugged: %+v", s.Status().Mic)
	}
	plug(2)
	wait.For(t, "the microphone is back", func() bool { return s.Status().Mic.OK })
}

func TestAutoMovesToAServerThatStartsLate(t *testing.T) {
	startRig(t)
	socket := strings.TrimPrefix(os.Getenv("PULSE_SERVER"), "unix:")
	t.Setenv("PULSE_SERVER", "unix:"+socket+"-late")
	s := open(t, Config{})
	on := func(backend string) bool {
		status := s.Status()
		return status.Speaker.OK && status.Mic.OK && status.Speaker.Backend == backend && status.Mic.Backend == backend
	}
	if !on("alsa") {
		t.Fatalf("with no server: %+v", s.Status())
	}
	must.Succeed(t, os.Symlink(socket, socket+"-late"))
	wait.For(t, "both use the server", func() bool { return on("pulse") })
}

func TestServerThatHangsUpAtOnce(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	must.Succeed(t, err)
	var serving sync.WaitGroup
	defer serving.Wait()
	defer listener.Close()
	serving.Go(func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = conn.Read(make([]byte, 1024))
			conn.Close()
		}
	})
	t.Setenv("PULSE_SERVER", socket)
	if devices, err := Devices("pulse"); err == nil {
		t.Errorf("found %v", devices)
	}
}

func BenchmarkIdle(b *testing.B) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		must.Succeed(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	residentMiB := func() float64 {
		statm, err := os.ReadFile("/proc/self/statm")
		must.Succeed(b, err)
		var size, pages int
		_, err = fmt.Sscan(string(statm), &size, &pages)
		must.Succeed(b, err)
		return float64(pages*os.Getpagesize()) / (1 << 20)
	}
	for _, backend := range []string{"pulse", "alsa"} {
		b.Run(backend, func(b *testing.B) {
			startRig(b)
			resident := residentMiB()
			if status := open(b, Config{Backend: backend}).Status(); !status.Mic.OK {
				b.Fatalf("%+v", status)
			}
			before := cpu()
			for b.Loop() {
				time.Sleep(time.Second)
			}
			b.ReportMetric(100*(cpu()-before).Seconds()/b.Elapsed().Seconds(), "%core")
			b.ReportMetric(residentMiB()-resident, "MiB-added")
		})
	}
}

// ALSA rereads only its topmost file by itself.
func TestABetterDeviceThatOpensLateTakesOver(t *testing.T) {
	startRig(t)
	home := t.TempDir()
	top, own := filepath.Join(home, "alsa.conf"), filepath.Join(home, ".asoundrc")
	t.Setenv("HOME", home)
	t.Setenv("ALSA_CONFIG_PATH", top)
	define := func(device string) {
		text := `pcm.default { type pulse device ` + device + ` hint.description "Mine" }
			pcm.spare { type pulse device spk }
			namehint.pcm.spare "sysdefault:CARD=Spare|DESCSpare HDMI|IOIDOutput"
			pcm.sysdefault { @args [ CARD ] @args.CARD.type string type pulse device spk }`
		must.Succeed(t, os.WriteFile(own+".new", []byte(text), 0o600))
		must.Succeed(t, os.Rename(own+".new", own))
	}
	define("absent")
	must.Succeed(t, os.WriteFile(top, []byte("<"+own+">"), 0o600))
	s := open(t, Config{Backend: "alsa", MicMuted: true})
	if status := s.Status().Speaker; !status.OK || status.Why != `"Mine" did not open` || !s.NeedsHDMI() {
		t.Fatalf("at first: %+v", status)
	}
	define("spk")
	wait.For(t, "the default takes over", func() bool { return s.Status().Speaker.Name == "Mine" })
	if status := s.Status().Speaker; status.Why != reasons[ownDefault] || s.NeedsHDMI() {
		t.Errorf("afterwards: %+v", status)
	}
}

func TestAnUnpluggedMicIsClosedWithNoCrashAndNoStraySound(t *testing.T) {
	dir := t.TempDir()
	plugin, config, failed := filepath.Join(dir, "unplugged.so"), filepath.Join(dir, "asound.conf"), filepath.Join(dir, "failed")
	if out, err := exec.Command("gcc", "-shared", "-fPIC", "-o", plugin, "testdata/unplugged.c", "-lasound").CombinedOutput(); err != nil {
		t.Fatalf("compile the ALSA plugin: %v; run `make test-deps`\n%s", err, out)
	}
	must.Succeed(t, os.WriteFile(config, fmt.Appendf(nil, "pcm_type.unplugged.lib %q pcm.mic.type unplugged", plugin), 0o600))
	t.Setenv("ALSA_CONFIG_PATH", config)
	t.Setenv("READ_FAILED", failed)
	var alsa miniaudio
	defer alsa.close()
	for range 30 { // the stop may come at any step of a read
		stop, err := alsa.start(endpoint{Device: Device{Kind: kindMic, ID: "mic"}}, func(pcm []byte) { t.Errorf("it gave %d bytes", len(pcm)) })
		must.Succeed(t, err)
		wait.For(t, "a read to fail", func() bool { return os.Remove(failed) == nil })
		stop()
		_ = os.Remove(failed)
	}
}
