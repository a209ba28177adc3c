package terminal

import (
	"encoding/json"
	"fmt"
	"time"

	"comstar/internal/protocol/health"
)

var (
	// DoctorRoute tries every part for real. It is not for polling.
	DoctorRoute = Route[None, DoctorReport]{Path: "/v1/doctor", MaxAnswer: 1 << 20}
	// RecheckRoute runs the routine checks and those that are named, but never takes a picture.
	RecheckRoute = Route[Recheck, DoctorReport]{Path: "/v1/recheck", MaxAnswer: 1 << 20}
	// LogRoute returns the end of the bridge's log.
	LogRoute = Route[LogRequest, Log]{Path: "/v1/log", MaxAnswer: 1 << 20}
)

const (
	// CheckLimit is how long a terminal gives each of its checks.
	CheckLimit = 10 * time.Second
	// MaxLogLines and MaxLogLine, in bytes, bound a Log.
	MaxLogLines, MaxLogLine = 1000, 1024

	// CameraPart names the finding of a terminal's camera.
	CameraPart = "camera"

	maxFindings = 200
)

// A Recheck names parts as their findings do.
type Recheck struct {
	Parts []string `json:"parts,omitempty"`
}

// A DoctorReport is what a terminal's checks found. Decoding one bounds it.
type DoctorReport struct {
	Version string           `json:"version"`
	Parts   []health.Finding `json:"parts"`
}

// UnmarshalJSON applies [BoundFindings].
func (e *DoctorReport) UnmarshalJSON(data []byte) error {
	type plain DoctorReport
	if err := json.Unmarshal(data, (*plain)(e)); err != nil {
		return err
	}
	e.Version, e.Parts = fmt.Sprintf("%.64s", e.Version), BoundFindings(e.Parts)
	return nil
}

// BoundFindings clips what a terminal sent, in place. It takes a state that it does not know for a warning.
func BoundFindings(found []health.Finding) []health.Finding {
	if len(found) > maxFindings {
		found = append(found[:maxFindings-1:maxFindings-1], health.Warn("doctor", "more findings are left out", "fix these first"))
	}
	for i, f := range found {
		if f.State != health.OK && f.State != health.Off && f.State != health.Failed {
			f.State = health.Warning
		}
		found[i] = health.Finding{Part: fmt.Sprintf("%.80s", f.Part), State: f.State,
			Detail: fmt.Sprintf("%.500s", f.Detail), Fix: fmt.Sprintf("%.500s", f.Fix), Log: fmt.Sprintf("%.4000s", f.Log)}
	}
	return found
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
	err := json.Unmarshal(data, (*plain)(l))
	l.Lines = l.Lines[max(0, len(l.Lines)-MaxLogLines):]
	for i, line := range l.Lines {
		l.Lines[i] = fmt.Sprintf("%.*s", MaxLogLine, line)
	}
	return err
}
