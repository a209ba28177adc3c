package footprint

import (
	"os"
	"runtime/debug"
)

// bridgeLimit leaves room, within 96 MiB, for the program's own code and for its sound library.
const bridgeLimit = 52 << 20

// LimitBridge makes the collector work harder as a terminal's memory nears its share of a small Pi, unless $GOMEMLIMIT is set.
// The limit is soft: it is the budget that keeps what is in use below it.
func LimitBridge() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(bridgeLimit)
	}
}
