//go:build cgo

package audio

import (
	"bytes"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/gen2brain/malgo"
)

// errNoSound is nil in a build that can reach real devices.
var errNoSound error

// miniaudio moves samples through the sound server or, given none, ALSA.
type miniaudio struct {
	server  string
	context *malgo.AllocatedContext
}

func (m *miniaudio) load() (err error) {
	if m.context != nil {
		return nil
	}
	// With no backend named, miniaudio would settle for its silent one.
	backend, library := malgo.Backend(malgo.BackendAlsa), "libasound2"
	config := malgo.ContextConfig{Alsa: malgo.AlsaContextConfig{UseVerboseDeviceEnumeration: 1}}
	if m.server != "" {
		backend, library = malgo.BackendPulseaudio, "libpulse0"
		name, server := &[]byte("comstar\x00")[0], &[]byte(m.server + "\x00")[0]
		var pinned runtime.Pinner
		defer pinned.Unpin()
		pinned.Pin(name)
		pinned.Pin(server)
		config.Pulse = malgo.PulseContextConfig{PApplicationName: name, PServerName: server}
	}
	m.context, err = malgo.InitContext([]malgo.Backend{backend}, config, nil)
	if err != nil {
		return fmt.Errorf("start %s: %w", library, err)
	}
	if backend == malgo.BackendAlsa {
		guardReads(m.context.Context)
	}
	return nil
}

// pcms returns every name that ALSA offers.
func (m *miniaudio) pcms() ([]Device, error) {
	if err := m.load(); err != nil {
		return nil, err
	}
	var devices []Device
	for _, kind := range []string{kindSpeaker, kindMic} {
		infos, err := m.context.Devices(deviceType(kind))
		if err != nil {
			return nil, err
		}
		for _, info := range infos {
			id, _, _ := bytes.Cut(info.ID[:], []byte{0})
			device := Device{Kind: kind, Backend: backendALSA, ID: string(id), Name: info.Name()}
			if device.Name == "" {
				device.Name = device.ID
			}
			devices = append(devices, device)
		}
	}
	return devices, nil
}

func deviceType(kind string) malgo.DeviceType {
	if kind == kindMic {
		return malgo.Capture
	}
	return malgo.Playback
}

func (m *miniaudio) start(device endpoint, transfer func([]byte)) (func(), error) {
	if err := m.load(); err != nil {
		return nil, err
	}
	// Naming the device pins the stream to it. Otherwise the server would move
	// an unplugged microphone's stream to the speaker's monitor.
	id := new(malgo.DeviceID)
	copy(id[:len(id)-1], device.ID)
	var pinned runtime.Pinner
	defer pinned.Unpin()
	pinned.Pin(id)

	config := malgo.DefaultDeviceConfig(deviceType(device.Kind))
	config.SampleRate = uint32(device.rate())
	config.NoFixedSizedCallback = 1
	config.Alsa.NoMMap = 1
	config.Periods = 3
	format := malgo.SubConfig{DeviceID: unsafe.Pointer(id), Format: malgo.FormatS16, Channels: 1}
	data := func(out, _ []byte, _ uint32) { transfer(out) }
	if device.Kind == kindMic {
		data = func(_, in []byte, _ uint32) { transfer(in) }
	}
	switch {
	case device.Kind == kindMic && m.server != "":
		// A server sends scraps as small as its most hurried client wants, and each call from C wakes three threads.
		// So miniaudio gathers whole periods, which are short since that delays the sound.
		config.Capture, config.PeriodSizeInMilliseconds, config.Periods = format, 40, 8
		config.NoFixedSizedCallback = 0
	case device.Kind == kindMic:
		config.Capture, config.PeriodSizeInMilliseconds = format, 100
	case m.server != "": // miniaudio asks a server to buffer one period, and ALSA all three
		config.Playback, config.PeriodSizeInMilliseconds = format, 60
	default:
		config.Playback, config.PeriodSizeInMilliseconds = format, 20
	}

	stream, err := malgo.InitDevice(m.context.Context, config, malgo.DeviceCallbacks{Data: data})
	if err != nil {
		return nil, err
	}
	stop := func() {
		// Only Stop wakes the device's thread. Without it, Uninit waits for
		// ever on a device that has vanished.
		_ = stream.Stop()
		stream.Uninit()
	}
	if err := stream.Start(); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

func (m *miniaudio) close() {
	if m.context != nil {
		_ = m.context.Uninit() // fails only for a nil context
		m.context.Free()
		m.context = nil
	}
}
