package audio

import (
	"fmt"
	"time"

	"comstar/internal/platform/hint"
)

const (
	backendAuto    = "auto"
	backendPulse   = "pulse"
	backendALSA    = "alsa"
	backendVirtual = "virtual"
	backendOff     = "off"

	// serverGrace is how long "auto" waits for a sound server to come back.
	// Taking the card through ALSA meanwhile would lock the server out of it.
	serverGrace = 10 * time.Second
)

var errOff = hint.New("audio is turned off", "start with --audio auto to use it")

func checkBackend(name string) error {
	switch name {
	case "", backendAuto, backendPulse, backendALSA, backendVirtual, backendOff:
		return nil
	}
	return hint.Add(fmt.Errorf("unknown backend %q", name), "use auto, pulse, alsa, virtual or off")
}

// A backend reaches devices. Its owner calls one method at a time.
type backend interface {
	// list returns speakers and microphones, and nothing that only poses as one.
	list() ([]endpoint, error)
	// start calls transfer, from another thread, with mono S16 to fill (a
	// speaker) or to read (a microphone), until stop returns.
	start(device endpoint, transfer func([]byte)) (stop func(), err error)
	close()
}

// backends holds whichever backend a configured name means at the moment.
type backends struct {
	want       string
	changed    chan struct{} // the sound server's devices may have changed
	server     *pulseBackend
	serverSeen time.Time
	alsa       alsaBackend
}

func newBackends(want string) *backends {
	if want == "" {
		want = backendAuto
	}
	return &backends{want: want, changed: make(chan struct{}, 1)}
}

// list returns the backend to use now, and its devices. Before it closes a
// backend that it returned earlier, it calls release.
func (b *backends) list(release func()) (backend, []endpoint, error) {
	switch {
	case b.want == backendOff:
		return nil, nil, errOff
	case b.want == backendVirtual:
		devices, err := virtualBackend{}.list()
		return virtualBackend{}, devices, err
	case errNoSound != nil:
		return nil, nil, errNoSound
	case b.want != backendALSA:
		devices, err := b.listServer(release)
		if err == nil {
			b.serverSeen = time.Now()
			return b.server, devices, nil
		}
		if b.want == backendPulse || time.Since(b.serverSeen) < serverGrace {
			return nil, nil, hint.Add(err, "start PulseAudio or PipeWire for this user, or use --audio alsa")
		}
	}
	devices, err := b.alsa.list()
	return &b.alsa, devices, err
}

func (b *backends) listServer(release func()) (devices []endpoint, err error) {
	if b.server != nil {
		devices, err = b.server.list()
		if err == nil {
			return devices, nil
		}
		release()
		b.server.close()
	}
	b.server, err = dialPulse(b.changed)
	if err != nil {
		return nil, err
	}
	return b.server.list()
}

func (b *backends) close() {
	if b.server != nil {
		b.server.close()
		b.server = nil
	}
	b.alsa.close()
}
