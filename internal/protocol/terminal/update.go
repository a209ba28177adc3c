package terminal

import "time"

// UpdateRoute takes one step of an update.
var UpdateRoute = Route[UpdateStep, UpdateStatus]{Path: "/v1/update"}

// Limits on an update.
const (
	MaxUpdateSize = 128 << 20
	UpdatePiece   = 256 << 10
	MinTrial      = time.Second
	MaxTrial      = 30 * time.Minute
)

// An UpdateStep sends a piece of a new bridge, or starts its trial. With neither, it only asks.
type UpdateStep struct {
	ID     string       `json:"id,omitempty"` // random, and the same for all steps of one update
	Offset int64        `json:"offset,omitempty"`
	Piece  []byte       `json:"piece,omitempty"`
	Try    *UpdateTrial `json:"try,omitempty"`
}

// An UpdateTrial is the last step.
type UpdateTrial struct {
	SHA256 string        `json:"sha256"`
	Within time.Duration `json:"within_ns"` // how long the new bridge has to reconnect
}

// UpdateStatus is the answering bridge's version, and what came of the step's update.
type UpdateStatus struct {
	Version string        `json:"version"`
	Outcome UpdateOutcome `json:"outcome,omitempty"` // empty until a trial is stored
	Why     string        `json:"why,omitempty"`
}

// An UpdateOutcome is how far an update has come.
type UpdateOutcome string

// The outcomes.
const (
	Refused    UpdateOutcome = "refused"
	OnTrial    UpdateOutcome = "on trial"
	Updated    UpdateOutcome = "updated"
	RolledBack UpdateOutcome = "rolled back"
)
