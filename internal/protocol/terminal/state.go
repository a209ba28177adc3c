package terminal

import "comstar/internal/protocol/health"

// StateRoute disturbs no device, so it may be polled.
var StateRoute = Route[None, State]{Path: "/v1/state", MaxAnswer: 128 << 10}

// State is how a terminal is now.
type State struct {
	Volume   *Level           `json:"volume,omitempty"` // nil with no speaker
	Mode     string           `json:"mode"`             // as chosen, though a card may cover it
	Screen   *Screen          `json:"screen,omitempty"` // nil with no screen, and from the first release
	Sleeping bool             `json:"sleeping"`
	Timers   []Timer          `json:"timers,omitempty"`
	Media    *Media           `json:"media,omitempty"` // nil while nothing plays or is paused
	Parts    []health.Finding `json:"parts"`           // speaker, microphone and screen, then whatever else it has

	// Announces is set if a Changed event follows each change, so that there is no need to poll. Of the screen's frames,
	// only the first after a screenshot counts; a volume that another program sets does not.
	Announces bool `json:"announces,omitempty"`
}
