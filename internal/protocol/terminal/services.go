package terminal

import (
	"encoding/json"

	"comstar/internal/protocol/tool"
)

// The routes of a terminal's services.
const (
	// OrderPath takes an Order and answers a Verdict.
	OrderPath = "/v1/operations/run"
	// InquiryPath takes an Inquiry and answers a Verdict.
	InquiryPath = "/v1/operations/ask"
	// WithdrawPath takes an order's key, and answers true if that order will not start unless it has.
	WithdrawPath = "/v1/operations/withdraw"
	// HealthPath takes a service's name and answers its status.
	HealthPath = "/v1/services/health"
)

// A Service runs on the terminal.
type Service struct {
	Source       []byte `json:"source"` // its YAML file
	GuestAllowed bool   `json:"guest_allowed,omitempty"`
}

// An Order asks a terminal to run a method.
type Order struct {
	Service    string          `json:"service"`
	Method     string          `json:"method"`
	Arguments  json.RawMessage `json:"arguments"`
	Key        string          `json:"key,omitempty"`        // the hub's operation, for a side effect
	Journal    string          `json:"journal"`              // any other journal refuses the order
	Idempotent bool            `json:"idempotent,omitempty"` // as the hub believes; if it is wrong, the order is refused
	User       string          `json:"user"`
	Guest      bool            `json:"guest,omitempty"`
	Rooms      []string        `json:"rooms,omitempty"` // those of a token that is limited to some
	WithinMs   int64           `json:"within_ms,omitempty"`
}

// An Inquiry asks what became of an order.
type Inquiry struct {
	Key      string `json:"key"`
	Journal  string `json:"journal"`
	Run      string `json:"run,omitempty"` // the offer's, when the order was sent
	AgeMs    int64  `json:"age_ms"`
	Happened *bool  `json:"happened,omitempty"` // the operator's word, if the hub has it
}

// A Verdict holds an output or a fault. In answer to an Inquiry, UNAVAILABLE
// means that the order did not and will not happen.
type Verdict struct {
	Output json.RawMessage `json:"output,omitempty"`
	Fault  *tool.Fault     `json:"fault,omitempty"`
	// Unbroken is set by a terminal that denies an order only from a record of it, or within the run that it was sent to.
	Unbroken bool `json:"unbroken,omitempty"`
}
