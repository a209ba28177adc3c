package speech

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"mime/multipart"
	"os"
	"slices"

	"comstar/internal/hub/voice/openai"
	"comstar/internal/platform/wyoming"
	"comstar/internal/protocol/terminal"
)

// exchange sends the events, then hands over the server's until one is the last.
func (s Server) exchange(ctx context.Context, send []wyoming.Event, last func(wyoming.Event) bool) error {
	if s.installed != nil {
		answer, err := s.installed(ctx, send)
		for _, event := range answer {
			last(event)
		}
		return err
	}
	conn, err := wyoming.Dial(ctx, s.URL)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Write(send...); err != nil {
		return err
	}
	for {
		event, err := conn.Read()
		if err != nil || last(event) {
			return err
		}
	}
}

func (s Server) wyomingSay(ctx context.Context, text string) (terminal.Clip, error) {
	var pcm []byte
	var format wyoming.Data
	request := wyoming.Event{Type: "synthesize", Data: wyoming.Data{Text: text, Voice: wyoming.Voice{Name: s.Voice, Language: s.Language}}}
	err := s.exchange(ctx, []wyoming.Event{request}, func(e wyoming.Event) bool {
		if e.Type == "audio-chunk" {
			pcm, format = append(pcm, e.Payload...), e.Data
		}
		return e.Type == "audio-stop" || len(pcm) > maxSound
	})
	if len(pcm) > maxSound {
		err = errTooLong
	}
	if err != nil {
		return terminal.Clip{}, err
	}
	return mono(pcm, format.Rate, format.Width, format.Channels)
}

func (s Server) wyomingHear(ctx context.Context, pcm []byte) (text string, _ error) {
	format := wyoming.Mono(terminal.HeardRate)
	send := []wyoming.Event{{Type: "transcribe", Data: wyoming.Data{Name: s.Model, Language: s.Language, Terms: s.terms}},
		{Type: "audio-start", Data: format}}
	for chunk := range slices.Chunk(pcm, 8192) {
		send = append(send, wyoming.Event{Type: "audio-chunk", Data: format, Payload: chunk})
	}
	err := s.exchange(ctx, append(send, wyoming.Event{Type: "audio-stop"}), func(e wyoming.Event) bool {
		text = e.Data.Text
		return e.Type == "transcript"
	})
	return text, err
}

// post quotes no refusal's body, which may repeat the key.
func (s Server) post(ctx context.Context, route, contentType string, body []byte) ([]byte, error) {
	key := os.Getenv(s.APIKeyEnv)
	if key == "" && s.APIKeyEnv != "" {
		return nil, errors.New("the variable that api_key_env names is not set")
	}
	answer, err := openai.Server{URL: s.URL, Key: key}.Post(ctx, route, contentType, body)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return readSound(answer)
}

func (s Server) openAISay(ctx context.Context, text string) (terminal.Clip, error) {
	request, _ := json.Marshal(map[string]string{
		"model": cmp.Or(s.Model, "tts-1"), "voice": cmp.Or(s.Voice, "alloy"), "input": text, "response_format": "wav",
	})
	wav, err := s.post(ctx, "/audio/speech", "application/json", request)
	if err != nil {
		return terminal.Clip{}, err
	}
	return parseWAV(wav)
}

func (s Server) openAIHear(ctx context.Context, pcm []byte) (string, error) {
	var body bytes.Buffer // which takes every write
	form := multipart.NewWriter(&body)
	_ = form.WriteField("model", cmp.Or(s.Model, "whisper-1"))
	if s.Language != "" {
		_ = form.WriteField("language", s.Language)
	}
	file, _ := form.CreateFormFile("file", "speech.wav")
	_, _ = file.Write(heardWAV(pcm))
	_ = form.Close()
	data, err := s.post(ctx, "/audio/transcriptions", form.FormDataContentType(), body.Bytes())
	if err != nil {
		return "", err
	}
	var answer struct{ Text *string }
	if json.Unmarshal(data, &answer) != nil || answer.Text == nil {
		return "", errors.New("the server's answer holds no text")
	}
	return *answer.Text, nil
}
