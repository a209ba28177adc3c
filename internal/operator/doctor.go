package operator

import (
	"time"

	"comstar/internal/health"
	"comstar/internal/terminal"
)

// The commands for when something is wrong.
const (
	Doctor Command[None, []health.Finding] = "doctor"
	Logs   Command[RoomLog, terminal.Log]  = "logs"
)

// CheckLimit is how long the hub gives each check. It lets a terminal report its own that hang.
const CheckLimit = terminal.CheckLimit + 5*time.Second

// A RoomLog asks for the end of a terminal's log.
type RoomLog struct {
	Room  string
	Lines int
}
