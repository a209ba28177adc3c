// Package driver is the interface between a service and its device. The drivers are in the folders below.
package driver

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/roomid"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// A Driver acts on one service's device. Its methods may be called concurrently.
type Driver interface {
	// Do makes one attempt, and never a second. It returns the output, a JSON object,
	// only once the thing has happened, and returns promptly when ctx ends.
	//
	// A *tool.Fault promises that it did not happen: UNAVAILABLE if the device was not
	// reached (the runtime may retry), DEVICE_ERROR if it refused, INVALID_PARAMS or
	// PERMISSION_DENIED if it was not asked. Any other error means sent, with no answer.
	Do(ctx context.Context, request Request) (json.RawMessage, error)
	// Health checks for real that the device can be reached, without changing anything.
	Health(ctx context.Context) error
	// Close leaves the device safe. A Do that follows is UNAVAILABLE.
	Close() error
}

// Stopped is what a driver answers after Close.
func Stopped() error { return tool.Faultf(tool.Unavailable, "the service has stopped") }

// A Request is one attempt at a method.
type Request struct {
	Method    Method
	Arguments tool.Values // checked, with defaults filled in
	// Key is unique to a side effect, and the same on each attempt. A read has none.
	Key    string
	Caller caller.Caller
	// Deadline is when the caller stops waiting. An attempt may run past it.
	Deadline time.Time
	// Unwanted closes when no caller waits any more. A device that queues should then drop the request, if it has not begun.
	Unwanted <-chan struct{}
}

// A Method is what a driver may know of one.
type Method struct {
	Name          string
	Input, Output tool.Fields
	SideEffect    bool
	Idempotent    bool
}

// An Asker is a driver whose device remembers operations by key.
type Asker interface {
	// Ask returns an error whenever it cannot be sure. Only the device that was sent an operation can deny it.
	Ask(ctx context.Context, question Question) (Answer, error)
}

// A Named driver can tell its device from another that takes its place.
type Named interface {
	// Device is stored with each operation, so it holds no secret.
	Device() string
}

// A Question asks what became of an operation.
type Question struct {
	Key string
	// Device names the device that got the request, as [Named] gave it. A reload may point the
	// service at another, whose denial tells nothing. Age is how long ago it was sent.
	Device string
	Age    time.Duration
}

// An Answer is certain: if not Done, the operation did not and will not happen.
type Answer struct {
	Done   bool            `json:"done"`
	Output json.RawMessage `json:"output,omitempty"`
}

// A Service is what a backend is loaded for. One named like a built-in gets that one's
// drivers, though its own file may declare fewer methods or arguments.
type Service struct {
	Name    string
	Methods []Method
}

// A Loader reads a backend section, touching no device. It reports mistakes
// through the section's At, and its Opener is used only if there are none.
type Loader func(section yamlfile.Raw, service Service) Opener

// An Opener starts a driver without waiting for its device, which may come later.
type Opener func(Env) (Driver, error)

// Env is what a driver gets from the program that it runs in.
type Env struct {
	Data string // the hub's or the bridge's data folder
	Log  *slog.Logger
	// Terminals are the hub's. With OnTerminal set, they are that terminal alone.
	Terminals  Terminals
	OnTerminal bool
	RoomIDs    *roomid.Table // nil on a terminal
	// Call runs a method that takes no arguments, scheduled and journalled like any other call.
	Call func(ctx context.Context, service, method string) (tool.Result, error)
}

// Terminals sound and show alerts. Rooms are named by key.
type Terminals interface {
	// Keys lists the rooms, online or not.
	Keys() []string
	// PostAlerts replaces what stands, and waits for nothing. A terminal that comes online gets it unasked.
	PostAlerts(in func(room string) []terminal.Alert)
	// DeliverAlerts returns once the room's terminal has what was last posted.
	DeliverAlerts(ctx context.Context, room string) (terminal.Alerted, error)
	// BehindOnAlerts lists the rooms that are online and have not confirmed it.
	BehindOnAlerts() []string
}
