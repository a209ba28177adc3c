package speech

import (
	"bufio"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"

	"comstar/internal/dev/wait"
	"comstar/internal/protocol/health"
)

// describing answers one describe with this info.
func describing(t *testing.T, info string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	t.Cleanup(func() { _ = listener.Close(); serving.Wait() })
	serving.Go(func() {
		stream, err := listener.Accept()
		if err != nil {
			return
		}
		defer stream.Close()
		reader := bufio.NewReader(stream)
		if line, _ := reader.ReadString('\n'); strings.Contains(line, `"describe"`) {
			_, _ = fmt.Fprintf(stream, "{\"type\":\"info\",\"data_length\":%d}\n%s", len(info), info)
			_, _ = reader.ReadString('\n') // until the client hangs up
		}
	})
	return "tcp://" + listener.Addr().String()
}

func TestASettingThatAServerIgnoresIsAWarning(t *testing.T) {
	const (
		piper = `{"asr":[],"tts":[{"name":"piper","installed":true,"voices":[
			{"name":"en_US-lessac-medium","languages":["en_US"],"speakers":null},{"name":"de_DE-thorsten-low","languages":["de_DE"]}]}]}`
		whisper = `{"tts":[],"asr":[{"name":"faster-whisper","models":[{"name":"tiny-int8","languages":["de","en"]}]}]}`
	)
	for _, c := range []struct {
		part, info string
		server     Server
		state      health.State
		words      string
	}{
		{ttsPart, piper, Server{}, health.OK, "piper"},
		{ttsPart, piper, Server{Language: "de"}, health.Warning, `one of "de_DE-thorsten-low"`},
		{ttsPart, piper, Server{Language: "de-DE", Voice: "de_DE-thorsten-low"}, health.OK, "piper"},
		{ttsPart, piper, Server{Language: "de", Voice: "en_US-lessac-medium"}, health.Warning, "does not speak"},
		{ttsPart, piper, Server{Voice: "alloy"}, health.Warning, `no voice "alloy"`},
		{ttsPart, piper, Server{Language: "tlh"}, health.Warning, "no voice for"},
		{ttsPart, whisper, Server{}, health.Failed, "makes no speech"},
		{sttPart, whisper, Server{Model: "tiny-int8", Language: "de"}, health.OK, "faster-whisper"},
		{sttPart, whisper, Server{Model: "large-v3"}, health.Warning, `runs "tiny-int8"`},
		{sttPart, whisper, Server{Language: "German"}, health.Warning, "no model for"},
		{sttPart, piper, Server{}, health.Failed, "transcribes no speech"},
		{sttPart, "{oops", Server{}, health.Failed, "is running"},
	} {
		c.server.Type, c.server.URL = "wyoming", describing(t, c.info)
		config := Config{TTS: c.server}
		if c.part == sttPart {
			config = Config{STT: c.server}
		}
		found := health.Run(t.Context(), wait.Patience, New(config, slog.Default()).Checks())
		if len(found) != 1 || found[0].Part != c.part || found[0].State != c.state || !strings.Contains(found[0].Detail+found[0].Fix, c.words) {
			t.Errorf("%+v: got %+v, want %s and %q", c.server, found, c.state, c.words)
		}
	}
}
