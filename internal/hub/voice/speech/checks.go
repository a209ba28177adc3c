package speech

import (
	"context"
	"fmt"
	"slices"

	"comstar/internal/hub/voice/neural"
	"comstar/internal/platform/wyoming"
	"comstar/internal/protocol/health"
)

const ttsPart, sttPart = "voice.tts", "voice.stt"

// Checks ask each Wyoming server what it has, since such servers ignore a setting that they cannot follow.
func (e *Engines) Checks() (checks []health.Check) {
	add := func(part string, s Server, judge func(wyoming.Data) health.Finding) {
		if fault := e.wrongLanguage(); s.Type == "" && fault != nil {
			checks = append(checks, health.One(part, func(context.Context) health.Finding { return health.Blame(part, fault, "") }))
		}
		if s.Type != "wyoming" {
			return
		}
		checks = append(checks, health.One(part, func(ctx context.Context) health.Finding {
			info, err := s.describe(ctx)
			if err != nil {
				return health.Fail(part, fmt.Sprintf("ask %s what it has: %s", s.URL, err), "check "+part+".url, and that the server is running")
			}
			return judge(info)
		}))
	}
	add(ttsPart, e.config.TTS, e.config.TTS.judgeSpeaking)
	add(sttPart, e.config.STT, e.config.STT.judgeHearing)
	return checks
}

func (s Server) describe(ctx context.Context) (wyoming.Data, error) {
	conn, err := wyoming.Dial(ctx, s.URL)
	if err != nil {
		return wyoming.Data{}, err
	}
	defer conn.Close()
	return conn.Describe()
}

func (s Server) judgeSpeaking(info wyoming.Data) health.Finding {
	if len(info.TTS) == 0 {
		return health.Fail(ttsPart, s.URL+" makes no speech", "check the port in voice.tts.url")
	}
	voices := info.TTS.Models()
	var fitting []string
	for _, voice := range voices {
		if speaks(voice, s.Language) {
			fitting = append(fitting, voice.Name)
		}
	}
	choose := "set voice.tts.voice to one of " + wyoming.Some(fitting)
	switch {
	case len(voices) == 0: // it does not say
	case len(fitting) == 0:
		return health.Warn(ttsPart, fmt.Sprintf("the server lists no voice for the language %q", s.Language), "check voice.tts.language")
	case s.Voice != "" && !slices.Contains(info.TTS.Names(), s.Voice):
		return health.Warn(ttsPart, fmt.Sprintf("the server lists no voice %q", s.Voice), choose)
	case s.Voice != "" && !slices.Contains(fitting, s.Voice):
		return health.Warn(ttsPart, fmt.Sprintf("the voice %q does not speak the language %q", s.Voice, s.Language), choose)
	case s.Voice == "" && len(fitting) < len(voices) && info.TTS[0].Name == "piper":
		return health.Warn(ttsPart, "Piper ignores language, and speaks with the voice that it was started with", choose)
	}
	return health.Good(ttsPart, "%.60q answers at %s", info.TTS[0].Name, s.URL)
}

func (s Server) judgeHearing(info wyoming.Data) health.Finding {
	if len(info.ASR) == 0 {
		return health.Fail(sttPart, s.URL+" transcribes no speech", "check the port in voice.stt.url")
	}
	names := info.ASR.Names()
	switch {
	case len(names) == 0: // it does not say
	case s.Model != "" && !slices.Contains(names, s.Model):
		return health.Warn(sttPart, fmt.Sprintf("the server ignores the model %q, and runs %s", s.Model, wyoming.Some(names)),
			"start the server with that model, or remove voice.stt.model")
	case !slices.ContainsFunc(info.ASR.Models(), func(m wyoming.Model) bool { return speaks(m, s.Language) }):
		return health.Warn(sttPart, fmt.Sprintf("the server lists no model for the language %q", s.Language), "check voice.stt.language")
	}
	return health.Good(sttPart, "%.60q answers at %s", info.ASR[0].Name, s.URL)
}

// speaks is also true where either side names none.
func speaks(model wyoming.Model, language string) bool {
	same := func(listed string) bool { return neural.Family(listed) == neural.Family(language) }
	return language == "" || len(model.Languages) == 0 || slices.ContainsFunc(model.Languages, same)
}
