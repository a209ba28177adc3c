package speech

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"comstar/internal/protocol/terminal"
)

var errTooLong = errors.New("the sound is over 4 MiB")

func readSound(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSound+1))
	if len(data) > maxSound {
		return nil, errTooLong
	}
	return data, err
}

// mono keeps the first channel.
func mono(pcm []byte, rate, width, channels int) (terminal.Clip, error) {
	if rate < 8000 || rate > 48000 || width != 2 || channels < 1 || channels > 2 || len(pcm) < 2*channels {
		return terminal.Clip{}, fmt.Errorf("the engine gave %d bytes of %d-bit sound in %d channels at %d Hz; "+
			"it takes 16 bits, mono or stereo, at 8 to 48 kHz", len(pcm), 8*width, channels, rate)
	}
	clip := terminal.Clip{Rate: rate, PCM: make([]byte, 0, len(pcm)/channels)}
	for ; len(pcm) >= 2*channels; pcm = pcm[2*channels:] {
		clip.PCM = append(clip.PCM, pcm[:2]...)
	}
	return clip, nil
}

// parseWAV reads to the end where a stream has left the size as 0, or as too large.
func parseWAV(data []byte) (terminal.Clip, error) {
	if len(data) < 12 || string(data[:4]) != "RIFF" || string(data[8:12]) != "WAVE" {
		return terminal.Clip{}, errors.New("the engine's answer is not a WAV file")
	}
	le := binary.LittleEndian
	var rate, width, channels int
	for data = data[12:]; len(data) >= 8; {
		name, body := string(data[:4]), data[8:]
		size := int(min(int64(le.Uint32(data[4:])), int64(len(body))))
		switch {
		case name == "fmt " && size >= 16:
			channels, rate, width = int(le.Uint16(body[2:])), int(le.Uint32(body[4:])), int(le.Uint16(body[14:]))/8
		case name == "data" && size == 0:
			return mono(body, rate, width, channels)
		case name == "data":
			return mono(body[:size], rate, width, channels)
		}
		data = body[min(size+size%2, len(body)):]
	}
	return terminal.Clip{}, errors.New("the engine's WAV file holds no sound")
}

func heardWAV(pcm []byte) []byte {
	word := binary.LittleEndian.AppendUint32
	b := word([]byte("RIFF"), uint32(36+len(pcm)))
	b = append(b, "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00"...) // PCM, one channel
	b = word(word(b, terminal.HeardRate), 2*terminal.HeardRate)
	b = word(append(b, "\x02\x00\x10\x00data"...), uint32(len(pcm)))
	return append(b, pcm...)
}
