package terminal

import (
	"encoding/json"
	"time"
)

// The paths that a terminal serves through the tunnel, besides each [Route].
const (
	// MCPPath, followed by a provider's alias, is that provider's own MCP endpoint.
	MCPPath = "/mcp/"
	// Alias is client.terminal's.
	Alias = "terminal"
	// CallPath is like MCPPath, but never needs a session.
	CallPath = "/v1/call/"
	// EventsPath answers a GET with one Event a line, for as long as the link lasts.
	EventsPath = "/v1/events"
)

// MaxCapabilities bounds the JSON of a terminal's Capabilities, in bytes.
const MaxCapabilities = 1 << 20

var (
	// HelloRoute is the hub's first request on a link.
	HelloRoute = Route[Hello, Welcome]{Path: "/v1/hello", MaxAnswer: MaxCapabilities + 4<<10}
	// FrameRoute takes a picture.
	FrameRoute = Route[None, Frame]{Path: "/v1/frame"}
)

// Hello gives the terminal the time.
type Hello struct {
	Time time.Time `json:"time"` // with the hub's offset from UTC
	// OffsetChange is when that offset next changes, given in the new one.
	OffsetChange time.Time `json:"offset_change,omitzero"`
	// Room is its name now, which may not be the one that it was paired with.
	Room string `json:"room,omitempty"`
}

// HelloAt is the Hello for a time in the hub's zone.
func HelloAt(now time.Time) Hello {
	_, change := now.ZoneBounds()
	return Hello{Time: now, OffsetChange: change}
}

// Welcome says what the terminal is.
type Welcome struct {
	Version      string       `json:"version"`
	Capabilities Capabilities `json:"offer"`
	// Alerting is set while it holds an alert from a hub.
	Alerting bool `json:"alerting,omitempty"`
	// TimeZone is the IANA name that its configuration gives, if any.
	TimeZone string `json:"time_zone,omitempty"`
	// Room repeats the Hello's, to say that the terminal shows it.
	Room string `json:"room,omitempty"`
	// CallStreams offers client.terminal at callstream.Path too.
	CallStreams bool `json:"call_streams,omitempty"`
}

// Capabilities are what a terminal has besides client.terminal.
type Capabilities struct {
	Camera    bool       `json:"camera,omitempty"`
	Providers []Provider `json:"providers,omitempty"`
	Services  []Service  `json:"services,omitempty"`
	Journal   string     `json:"journal,omitempty"` // the id of its services' journal
	Run       string     `json:"run,omitempty"`     // new at each start, since the journal may be an older copy by then
}

// A Provider runs on the terminal.
type Provider struct {
	Alias        string            `json:"alias"`
	Hosted       bool              `json:"hosted,omitempty"` // it has more than tools, so its URL is forwarded
	GuestAllowed bool              `json:"guest_allowed,omitempty"`
	Slow         bool              `json:"slow,omitempty"`
	Tools        []json.RawMessage `json:"tools"`
}

// An Event is something that happened at the terminal. The hub skips types that it does not know.
type Event struct {
	Type   string `json:"type"`
	Detail string `json:"detail,omitempty"`
	// Number counts the events sent in one run of the bridge, so that the hub notices those that
	// were lost with a link. A Greet has that of the last one sent. The first release sends none.
	Number uint64 `json:"number,omitempty"`
	Run    string `json:"run,omitempty"` // only in a Greet: random, and new at each start of the bridge
}

// Missed stands in for events that were lost.
const Missed = "missed"

// Changed says that the [State] has. It has no number, and is sent only to a hub that puts it in the query of EventsPath.
const Changed = "changed"

// Greet asks for a Hello: the link is new, the capabilities have changed, or the clock is due to be set.
const Greet = "greet"

// A Frame is a picture from the terminal's camera, or the reason why there is none.
type Frame struct {
	JPEG    []byte `json:"jpeg,omitempty"`
	AgeMs   *int64 `json:"age_ms,omitempty"` // of this frame, or with a problem, of the last good one
	Problem string `json:"problem,omitempty"`
}
