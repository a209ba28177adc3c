// Package machine is what the programs take from the computer, as far as `make year` replaces it to run them in fake time.
// Nothing else assigns to these variables.
package machine

import (
	"context"
	"net"
	"time"
)

var (
	// Now is the hub's wall clock, which may jump. Lengths of time are measured with time.Now.
	Now = time.Now
	// Listen is net.Listen.
	Listen = net.Listen
	// Dial connects to the hub or to a device.
	Dial = (*net.Dialer).DialContext
	// LinkStretch multiplies the tunnel's heartbeat, and its limit of silence.
	LinkStretch time.Duration = 1
	// ShortestPoll is the least that Idle returns.
	ShortestPoll time.Duration
)

// Idle marks the period of a poll, which repeats while nothing happens.
func Idle(period time.Duration) time.Duration { return max(period, ShortestPoll) }

// Dialer returns a function for http.Transport's DialContext. A timeout of zero is none.
func Dialer(timeout time.Duration) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		return Dial(&net.Dialer{Timeout: timeout}, ctx, network, address)
	}
}
