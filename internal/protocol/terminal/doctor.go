package terminal

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"comstar/internal/protocol/health"
)

const (
	// DoctorPath tries every part for real, and answers an Examination. It is not for polling.
	DoctorPath = "/v1/doctor"
	// LogPath takes a LogRequest and answers a Log.
	LogPath = "/v1/log"

	// CheckLimit is how long a terminal gives each of its checks.
	CheckLimit = 10 * time.Second
	// MaxLogLines and MaxLogLine, in bytes, bound a Log.
	MaxLogLines, MaxLogLine = 1000, 1024

	maxAnswer   = 1 << 20
	maxFindings = 200
)

// An Examination is what a terminal's checks found. Decoding one bounds it.
type Examination struct {
	Version string           `json:"version"`
	Parts   []health.Finding `json:"parts"`
}

// UnmarshalJSON takes a state that it does not know for a warning.
func (e *Examination) UnmarshalJSON(data []byte) error {
	type plain Examination
	if err := decodeBounded(data, (*plain)(e)); err != nil {
		return err
	}
	if len(e.Parts) > maxFindings {
		e.Parts = append(e.Parts[:maxFindings-1:maxFindings-1], health.Warn("doctor", "more findings are left out", "mend these first"))
	}
	e.Version = fmt.Sprintf("%.64s", e.Version)
	for i, f := range e.Parts {
		if f.State != health.OK && f.State != health.Off && f.State != health.Failed {
			f.State = health.Warning
		}
		e.Parts[i] = health.Finding{Part: fmt.Sprintf("%.80s", f.Part), State: f.State, Detail: fmt.Sprintf("%.500s", f.Detail), Fix: fmt.Sprintf("%.500s", f.Fix)}
	}
	return nil
}

// A LogRequest asks for the newest lines.
type LogRequest struct {
	Lines int `json:"lines"`
}

// A Log is the end of what the running bridge has logged, oldest first. Decoding one bounds it.
type Log struct {
	Lines []string `json:"lines"`
}

// UnmarshalJSON keeps the newest lines.
func (l *Log) UnmarshalJSON(data []byte) error {
	type plain Log
	err := decodeBounded(data, (*plain)(l))
	l.Lines = l.Lines[max(0, len(l.Lines)-MaxLogLines):]
	for i, line := range l.Lines {
		l.Lines[i] = fmt.Sprintf("%.*s", MaxLogLine, line)
	}
	return err
}

func decodeBounded(data []byte, into any) error {
	if len(data) > maxAnswer {
		return errors.New("its answer is over 1 MiB")
	}
	return json.Unmarshal(data, into)
}
