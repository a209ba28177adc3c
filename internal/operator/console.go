package operator

import "time"

// The commands for the web console.
const (
	ConsoleLink   Command[None, Login] = "console/link"
	ConsoleLogOut Command[None, None]  = "console/logout"
)

// A Login is a link that logs one browser in.
type Login struct {
	URL    string
	Life   time.Duration
	Advice []string // on reaching it from another machine
}
