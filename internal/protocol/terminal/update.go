package terminal

import "time"

// UpdateRoute takes one step of an update.
var UpdateRoute = Route[UpdateStep, UpdateStatus]{Path: "/v1/update"}

// Limits on an update.
const (
	MaxBridgeSize = 128 << 20
	MaxSystemSize = 512 << 20
	UpdatePiece   = 256 << 10
	MinTrial      = time.Second
	MaxTrial      = 30 * time.Minute
)

// An UpdateStep offers a file, sends a piece of it, or starts its trial. With none of those, it only asks.
type UpdateStep struct {
	ID     string       `json:"id,omitempty"` // random, and the same for all steps of one update
	Offer  *UpdateOffer `json:"offer,omitempty"`
	Offset int64        `json:"offset,omitempty"`
	Piece  []byte       `json:"piece,omitempty"`
	Try    *UpdateTrial `json:"try,omitempty"`
}

// An UpdateOffer is the first step, and is made again to resume.
type UpdateOffer struct {
	System    bool   `json:"system,omitempty"` // or else it is a bridge
	Size      int64  `json:"size"`
	SHA256    string `json:"sha256"`
	Signature string `json:"signature"` // minisign's
}

// Limit is the largest size of this kind of file.
func (o UpdateOffer) Limit() int64 {
	if o.System {
		return MaxSystemSize
	}
	return MaxBridgeSize
}

// An UpdateTrial is the last step.
type UpdateTrial struct {
	SHA256 string        `json:"sha256"`
	Within time.Duration `json:"within_ns"` // how long the new version has to reconnect
}

// UpdateStatus is the answering bridge's version, and what came of the step's update.
type UpdateStatus struct {
	Version string        `json:"version"`
	Outcome UpdateOutcome `json:"outcome,omitempty"` // empty until a trial is stored
	Why     string        `json:"why,omitempty"`     // or, on trial, how far it has come
	// Received answers an offer with the bytes that are there already. A bridge of the first release ignores offers, and leaves it nil.
	Received *int64 `json:"received,omitempty"`
	// OfferAgain comes with a refusal, if the terminal has only forgotten the offer.
	OfferAgain bool `json:"offer_again,omitempty"`
}

// An UpdateOutcome is how far an update has come.
type UpdateOutcome string

// The outcomes.
const (
	Refused    UpdateOutcome = "refused"
	OnTrial    UpdateOutcome = "on trial"
	Updated    UpdateOutcome = "updated"
	RolledBack UpdateOutcome = "rolled back"
	// Staged is a system that has arrived on a card of the first release, which cannot install it alone.
	Staged UpdateOutcome = "staged"
)
