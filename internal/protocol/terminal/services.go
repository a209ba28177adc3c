package terminal

import (
	"encoding/json"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

// The routes of a terminal's services.
var (
	// RunRoute runs a method.
	RunRoute = Route[RunRequest, RunResult]{Path: "/v1/operations/run"}
	// StatusRoute says what became of a run whose answer was lost.
	StatusRoute = Route[StatusRequest, RunResult]{Path: "/v1/operations/ask"}
	// WithdrawRoute takes a request's key, and answers true if that request will not start unless it has.
	WithdrawRoute = Route[string, bool]{Path: "/v1/operations/withdraw"}
	// HealthRoute takes a service's name, and checks its device.
	HealthRoute = Route[string, ServiceHealth]{Path: "/v1/services/health"}
)

// ServiceHealth is the result of a driver's health check.
type ServiceHealth struct {
	Healthy bool   `json:"healthy"`
	Problem string `json:"problem,omitempty"`
}

// A Service runs on the terminal.
type Service struct {
	Source       []byte `json:"source"` // its YAML file
	GuestAllowed bool   `json:"guest_allowed,omitempty"`
}

// A RunRequest asks a terminal to run a method.
type RunRequest struct {
	Service    string          `json:"service"`
	Method     string          `json:"method"`
	Arguments  json.RawMessage `json:"arguments"`
	Key        string          `json:"key,omitempty"`        // the hub's operation, for a side effect
	Journal    string          `json:"journal"`              // any other journal refuses the request
	Idempotent bool            `json:"idempotent,omitempty"` // as the hub believes; if it is wrong, the request is refused
	caller.Caller
	WithinMs int64 `json:"within_ms,omitempty"`
}

// A StatusRequest asks what became of a RunRequest.
type StatusRequest struct {
	Key      string `json:"key"`
	Journal  string `json:"journal"`
	Run      string `json:"run,omitempty"` // Capabilities.Run when the request was sent
	AgeMs    int64  `json:"age_ms"`
	Happened *bool  `json:"happened,omitempty"` // what the operator has said of it, if anything
}

// A RunResult holds an output or a fault. In answer to a StatusRequest, UNAVAILABLE
// means that the operation did not and will not happen.
type RunResult struct {
	Output json.RawMessage `json:"output,omitempty"`
	Fault  *tool.Fault     `json:"fault,omitempty"`
	// Unbroken says that an UNAVAILABLE can be believed: the terminal has a record of the request,
	// or has not restarted since it was sent.
	Unbroken bool `json:"unbroken,omitempty"`
}
