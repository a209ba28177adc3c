package speech

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"comstar/internal/platform/wyoming"
)

func TestEmbeddedEnginesHearCommandsAndForceNone(t *testing.T) {
	likely := []Phrase{
		{{"turn"}, {"on", "off"}, {"the"}, {"kitchen", "living room", "zzyqx"}, {"lights"}},
		{{"please", ""}, {"mute", "unmute"}, {"the speaker"}},
	}
	for said, command := range map[string]bool{
		"turn off the living room lights": true, "unmute the speaker": true, "what is the weather like": false, "do not turn on the kitchen lights": false,
	} {
		t.Run(said, func(t *testing.T) {
			t.Parallel()
			e := New(Config{}, slog.Default())
			clip, err := e.Say(t.Context(), said)
			if err != nil {
				t.Fatal(err, "(`make test` installs it)")
			}
			heard, err := e.Transcribe(t.Context(), clip.PCM, likely)
			t.Log(heard)
			if err != nil || heard == "" || (command && heard != said) {
				t.Fatal(heard, err)
			}
			if !command && (strings.HasPrefix(heard, "turn") || strings.Contains(heard, "mute")) {
				t.Errorf("forced into %q", heard)
			}
		})
	}
}

func TestAgreement(t *testing.T) {
	for open, want := range map[string]bool{
		"turn on the kitchen light": true, "turn off the kitchen lights": false, "don't turn on the kitchen lights": false, "turn on the kitchen fan": false, "": false,
		"turn of the kitchen lights": false,
	} {
		if agree(open, "turn on the kitchen lights") != want {
			t.Errorf("%q: want %v", open, want)
		}
	}
	for _, later := range []string{"at six", "in ten", "in a bit"} {
		for _, now := range []string{"", "in here"} {
			if agree("turn the living room lights off "+later, "turn the living room lights off "+now) {
				t.Errorf("%q was dropped", later)
			}
		}
	}
	for do, undo := range map[string]string{"lock the front door": "unlock the front door", "arm the alarm system": "disarm the alarm system"} {
		if agree(do, undo) || agree(undo, do) {
			t.Errorf("%q passes for its opposite", do)
		}
	}
}

// echoes requires that a stand-in's sound is the text that it was given, and the reverse.
func echoes(t *testing.T, s Server) {
	e := New(Config{STT: s, TTS: s}, slog.Default())
	if clip, err := e.Say(t.Context(), "hi"); err != nil || string(clip.PCM) != "hi" || clip.Rate != 16000 {
		t.Error(clip, err)
	}
	if text, err := e.Transcribe(t.Context(), []byte(" hey"), nil); err != nil || text != "hey" {
		t.Error(text, err)
	}
}

func TestOpenAI(t *testing.T) {
	t.Setenv("SPEECH_KEY", "k")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer k" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if file, _, err := r.FormFile("file"); err == nil && r.URL.Path == "/v1/audio/transcriptions" {
			wav, _ := io.ReadAll(file)
			_, _ = io.WriteString(w, `{"text":"`+string(wav[44:])+`"}`)
		} else if order, _ := io.ReadAll(r.Body); bytes.Contains(order, []byte(`"wav"`)) && r.URL.Path == "/v1/audio/speech" {
			_, _ = w.Write(append(heardWAV(nil)[:40], "\xff\xff\xff\xffhi"...))
		}
	}))
	defer server.Close()
	echoes(t, Server{Type: "openai", URL: server.URL, APIKeyEnv: "SPEECH_KEY"})
}

func TestWyoming(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	defer func() { _ = listener.Close(); <-done }()
	go func() {
		defer close(done)
		for stream, err := listener.Accept(); err == nil; stream, err = listener.Accept() {
			conn, heard := wyoming.NewConn(t.Context(), stream), ""
			for e, err := conn.Read(); err == nil; e, err = conn.Read() {
				switch heard += string(e.Payload); e.Type {
				case "synthesize":
					_ = conn.Write(wyoming.Event{Type: "news"}, wyoming.Event{Type: "audio-chunk", Data: wyoming.Mono(16000), Payload: []byte(e.Data.Text)}, wyoming.Event{Type: "audio-stop"})
				case "audio-stop":
					_ = conn.Write(wyoming.Event{Type: "transcript", Data: wyoming.Data{Text: heard}})
					conn.Close()
				}
			}
		}
	}()
	echoes(t, Server{Type: "wyoming", URL: "tcp://" + listener.Addr().String()})
}

func FuzzWAV(f *testing.F) {
	f.Add(heardWAV([]byte("odd")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if clip, err := parseWAV(data); err == nil && (len(clip.PCM)%2 != 0 || len(clip.PCM) == 0 || clip.Rate < 8000 || clip.Rate > 48000) {
			t.Fatal(clip)
		}
	})
}
