// Package pulsetest runs a private PulseAudio for a test: a speaker "spk" that
// can be recorded, a microphone "mic" fed by the sink "micfeed", and an ALSA
// configuration whose default device leads to both. Start at [Start].
package pulsetest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"comstar/internal/dev/wait"
)

// Rig is a sound server that nothing outside the test uses.
type Rig struct {
	dir    string
	server *exec.Cmd
}

const (
	speakerModule = "module-null-sink sink_name=spk rate=48000 channels=1 norewinds=1 sink_properties=device.description=Speaker"
	feedModule    = "module-null-sink sink_name=micfeed rate=48000 channels=1 norewinds=1"
	micModule     = "module-remap-source source_name=mic master=micfeed.monitor source_properties=device.description=Microphone"

	alsaConfig = `pcm.null { type null hint.description "Discard all samples" }
pcm.default {
	type asym
	playback.pcm { type pulse server %[1]q device spk }
	capture.pcm { type pulse server %[1]q device mic }
	hint.description "Test card"
}
`
)

// Start returns once the server answers. The test's cleanup stops it.
func Start(t testing.TB) *Rig {
	t.Helper()
	dir, err := os.MkdirTemp("", "pulse") // t.TempDir can be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	r := &Rig{dir: dir}
	t.Cleanup(func() {
		r.StopServer(t)
		os.RemoveAll(dir)
	})
	for name, text := range map[string]string{
		"client.conf": "autospawn = no\n",
		"daemon.conf": "flat-volumes = no\nrealtime-scheduling = no\nhigh-priority = no\nenable-shm = no\n",
		"asound.conf": fmt.Sprintf(alsaConfig, "unix:"+r.path("native")),
		"cookie":      strings.Repeat("\x00", 256),
	} {
		if err := os.WriteFile(r.path(name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r.StartServer(t)
	return r
}

func (r *Rig) path(name string) string { return filepath.Join(r.dir, name) }

// Env returns the variables to append to a process's environment so that both
// PulseAudio and ALSA lead to the rig and nowhere else.
func (r *Rig) Env() []string {
	return []string{
		"PULSE_SERVER=unix:" + r.path("native"),
		"PULSE_COOKIE=" + r.path("cookie"),
		"PULSE_CLIENTCONFIG=" + r.path("client.conf"),
		"ALSA_CONFIG_PATH=" + r.path("asound.conf"),
	}
}

// Setenv applies Env to this process until the test ends.
func (r *Rig) Setenv(t testing.TB) {
	for _, variable := range r.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func (r *Rig) command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(program, args...)
	if cmd.Err != nil {
		t.Fatalf("%v; `make test` installs it", cmd.Err)
	}
	cmd.Env = append(r.Env(), "LC_ALL=C", "HOME="+r.dir, "XDG_RUNTIME_DIR="+r.dir, "PULSE_CONFIG="+r.path("daemon.conf"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// StartServer starts the server after StopServer, with both devices plugged in
// and the speaker at 100%.
func (r *Rig) StartServer(t testing.TB) {
	t.Helper()
	os.Remove(r.path("native"))
	log, err := os.Create(r.path("log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	server := r.command(t, "pulseaudio", "-n", "--daemonize=no", "--use-pid-file=no", "--exit-idle-time=-1",
		"-L", speakerModule, "-L", feedModule, "-L", micModule,
		"-L", "module-native-protocol-unix auth-anonymous=1 auth-cookie-enabled=0 socket="+r.path("native"))
	server.Stderr = log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	r.server = server
	if !wait.Until(func() bool {
		conn, err := net.Dial("unix", r.path("native"))
		return err == nil && conn.Close() == nil
	}) {
		text, _ := os.ReadFile(log.Name())
		t.Fatalf("pulseaudio did not start:\n%s", text)
	}
	r.Pactl(t, "set-default-sink", "spk")
	r.Pactl(t, "set-default-source", "mic")
}

// StopServer kills the server, as a crash would.
func (r *Rig) StopServer(testing.TB) {
	if r.server != nil {
		_ = r.server.Process.Kill()
		_ = r.server.Wait()
		r.server = nil
	}
}

// Pactl runs pactl against the rig and returns its output.
func (r *Rig) Pactl(t testing.TB, args ...string) string {
	t.Helper()
	out, err := r.command(t, "pactl", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("pactl %v: %v: %s", args, err, out)
	}
	return string(out)
}

// PlugSpeaker brings the speaker back, under a new index and at 100%.
func (r *Rig) PlugSpeaker(t testing.TB) { t.Helper(); r.load(t, speakerModule) }

// UnplugSpeaker removes the speaker.
func (r *Rig) UnplugSpeaker(t testing.TB) { t.Helper(); r.unload(t, "sink_name=spk") }

// PlugMic brings the microphone back, under a new index.
func (r *Rig) PlugMic(t testing.TB) {
	t.Helper()
	r.load(t, feedModule)
	r.load(t, micModule)
}

// UnplugMic removes the microphone and its feed, which leaves the speaker's
// monitor as the default source.
func (r *Rig) UnplugMic(t testing.TB) {
	t.Helper()
	r.unload(t, "source_name=mic")
	r.unload(t, "sink_name=micfeed")
}

// CaptureStreams counts the streams open on the microphone.
func (r *Rig) CaptureStreams(t testing.TB) (count int) {
	t.Helper()
	source := r.index(t, "sources", "mic")
	for line := range strings.Lines(r.Pactl(t, "list", "short", "source-outputs")) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[1] == source {
			count++
		}
	}
	return count
}

func (r *Rig) load(t testing.TB, module string) {
	t.Helper()
	r.Pactl(t, append([]string{"load-module"}, strings.Fields(module)...)...)
}

func (r *Rig) unload(t testing.TB, argument string) {
	t.Helper()
	r.Pactl(t, "unload-module", r.index(t, "modules", argument))
}

// index returns the number of the listed object that has the given field, or "".
func (r *Rig) index(t testing.TB, list, field string) string {
	t.Helper()
	for line := range strings.Lines(r.Pactl(t, "list", "short", list)) {
		if fields := strings.Fields(line); slices.Contains(fields, field) {
			return fields[0]
		}
	}
	return ""
}
