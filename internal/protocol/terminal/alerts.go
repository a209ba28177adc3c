package terminal

// AlertsRoute replaces the hub's alerts in a room.
var AlertsRoute = Route[Alerts, Alerted]{Path: "/v1/alerts"}

// Alerts is all that stands in a terminal's room. Within one run of the hub,
// a terminal ignores a revision older than the one it has.
type Alerts struct {
	Run      string  `json:"run"`
	Revision int64   `json:"revision"`
	Standing []Alert `json:"standing"` // newest first
}

// An Alert sounds and shows until it is cleared.
type Alert struct {
	ID      string `json:"id"`
	Message string `json:"message"`
}

// Alerted says which of a terminal's devices can carry an alert.
type Alerted struct {
	Screen  bool `json:"screen"`
	Speaker bool `json:"speaker"`
}
