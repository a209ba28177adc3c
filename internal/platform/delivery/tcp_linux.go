package delivery

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// patience is how long a client's machine has to acknowledge an answer.
	patience = time.Minute
	// maxWatched bounds the sockets held open for that. Past it, an answer that was written counts as delivered.
	maxWatched = 1024
)

var watched = make(chan struct{}, maxWatched)

// The states of tcp_info, from the kernel's tcp_states.h.
const (
	established = 1
	closed      = 7
	closeWait   = 8
)

func closedByPeer(conn *net.TCPConn) bool {
	raw, err := conn.SyscallConn()
	if err != nil {
		return true
	}
	var info *unix.TCPInfo
	err = raw.Control(func(fd uintptr) { info, _ = unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO) })
	return err != nil || (info != nil && info.State != established)
}

// A socket is a copy of a connection's descriptor, which outlasts the server's closing it.
type socket struct {
	fd  int
	end uint64 // of the answer, counted from the connection's start
}

// awaitAcknowledgement reports, at once or in the background, whether the peer acknowledges all that has been written.
func awaitAcknowledgement(conn *net.TCPConn, report func(delivered bool)) {
	s, ok := hold(conn)
	if !ok {
		report(true)
		return
	}
	finish := func(delivered bool) {
		_ = unix.Close(s.fd)
		<-watched
		report(delivered)
	}
	if delivered, known := s.check(); known {
		finish(delivered)
		return
	}
	go func() {
		for began := time.Now(); time.Since(began) < patience; {
			time.Sleep(time.Millisecond + min(time.Since(began)/8, 250*time.Millisecond))
			if delivered, known := s.check(); known {
				finish(delivered)
				return
			}
		}
		finish(false)
	}()
}

func hold(conn *net.TCPConn) (s socket, ok bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return s, false
	}
	select {
	case watched <- struct{}{}:
	default:
		return s, false
	}
	var copyErr error
	err = raw.Control(func(fd uintptr) { s.fd, copyErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err != nil || copyErr != nil {
		<-watched
		return s, false
	}
	unacknowledged, info := s.progress()
	s.end = info.Bytes_acked + uint64(unacknowledged)
	return s, true
}

// progress reads the queue first, so that their sum is never short of what was written.
func (s socket) progress() (unacknowledged int, _ unix.TCPInfo) {
	unacknowledged, _ = unix.IoctlGetInt(s.fd, unix.SIOCOUTQ)
	info, err := unix.GetsockoptTCPInfo(s.fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil {
		return 0, unix.TCPInfo{}
	}
	return unacknowledged, *info
}

func (s socket) check() (delivered, known bool) {
	unacknowledged, info := s.progress()
	if unacknowledged == 0 || info.Bytes_acked >= s.end {
		return true, true
	}
	if info.State != closed {
		return false, info.State == closeWait
	}
	// EPIPE means that the client had closed before the answer came. A bare reset
	// is how some proxies close after reading one, so it does not count as a loss.
	cause, _ := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_ERROR)
	return cause == 0 || unix.Errno(cause) == unix.ECONNRESET, true
}
