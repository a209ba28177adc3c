//go:build !linux

package delivery

import "net"

func closedByPeer(*net.TCPConn) bool { return false }

// awaitAcknowledgement counts an answer that was written as delivered, since only Linux is asked for more.
func awaitAcknowledgement(_ *net.TCPConn, report func(delivered bool)) { report(true) }
