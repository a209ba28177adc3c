package audio

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"slices"

	"github.com/jfreymuth/pulse/proto"
)

// pulseBackend is one connection to PulseAudio or PipeWire. The native
// protocol serves for listing and volume; miniaudio carries the sound.
type pulseBackend struct {
	conn   net.Conn
	client *proto.Client
	miniaudio
}

func (p *pulseBackend) list() ([]endpoint, error) {
	var (
		server  proto.GetServerInfoReply
		sinks   proto.GetSinkInfoListReply
		sources proto.GetSourceInfoListReply
	)
	err := p.client.Request(&proto.GetServerInfo{}, &server)
	if err == nil {
		err = p.client.Request(&proto.GetSinkInfoList{}, &sinks)
	}
	if err == nil {
		err = p.client.Request(&proto.GetSourceInfoList{}, &sources)
	}
	if err != nil {
		return nil, fmt.Errorf("ask the sound server for its devices: %w", err)
	}
	var devices []endpoint
	for _, sink := range sinks {
		if !isSpeaker(sink, sources) {
			continue
		}
		devices = append(devices, endpoint{
			Device:   pulseDevice(kindSpeaker, sink.SinkName, sink.Device, server.DefaultSinkName),
			index:    sink.SinkIndex,
			channels: len(sink.ChannelVolumes),
			hdmi:     isHDMI(sink.SinkName, sink.Device, sink.ActivePortName),
			drowsy:   isDrowsy(sink.SinkName, sink.Device, sink.ActivePortName, sink.Properties["device.bus"].String()),
		})
	}
	for _, source := range sources {
		// Despite its name, this field is the sink that the source monitors.
		if source.MonitorSourceIndex != proto.Undefined {
			continue
		}
		devices = append(devices, endpoint{
			Device: pulseDevice(kindMic, source.SourceName, source.Device, server.DefaultSourceName),
			index:  source.SourceIndex,
		})
	}
	return devices, nil
}

func pulseDevice(kind, id, name, defaultID string) Device {
	return Device{Kind: kind, Backend: backendPulse, ID: id, Name: cmp.Or(name, id), Default: id == defaultID}
}

// isSpeaker rules out the "Dummy Output" of a server with no card, and a null
// sink that exists to feed a virtual microphone.
func isSpeaker(sink *proto.GetSinkInfoReply, sources proto.GetSourceInfoListReply) bool {
	feedsSource := slices.ContainsFunc(sources, func(source *proto.GetSourceInfoReply) bool {
		return source.Properties["device.master_device"].String() == sink.MonitorSourceName
	})
	isNull := sink.Properties["device.class"].String() == "abstract"
	return sink.SinkName != "auto_null" && (!isNull || !feedsSource)
}

func (p *pulseBackend) volume(device endpoint) (Volume, error) {
	var sink proto.GetSinkInfoReply
	if err := p.client.Request(&proto.GetSinkInfo{SinkIndex: device.index}, &sink); err != nil {
		return Volume{}, err
	}
	loudest := slices.Max(append(sink.ChannelVolumes, 0))
	percent := math.Round(100 * float64(loudest) / float64(proto.VolumeNorm))
	return Volume{Percent: int(min(percent, 100)), Muted: sink.Mute}, nil
}

// setVolume mutes first and unmutes last, so that no wrong level is ever heard.
func (p *pulseBackend) setVolume(device endpoint, volume Volume) error {
	level := uint32(volume.Percent) * uint32(proto.VolumeNorm) / 100
	steps := []proto.RequestArgs{
		&proto.SetSinkVolume{SinkIndex: device.index, ChannelVolumes: slices.Repeat([]uint32{level}, device.channels)},
		&proto.SetSinkMute{SinkIndex: device.index, Mute: volume.Muted},
	}
	if volume.Muted {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		if err := p.client.Request(step, nil); err != nil {
			return err
		}
	}
	return nil
}

func (p *pulseBackend) close() {
	p.miniaudio.close()
	p.conn.Close()
}
