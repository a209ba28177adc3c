package sandbox

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// markThread adds a seccomp filter that allows everything. Nothing shows that a process is
// under Landlock, but /proc counts its filters, which it inherits and can never remove.
func markThread() error { return addFilter(allowCall) }

// RefuseConfined keeps confined processes from a socket in a hidden folder.
// Landlock does that itself only from ABI 9; before it, the listener hangs up on them.
func RefuseConfined(listener *net.UnixListener) net.Listener {
	abi, _ := kernelABI()
	if !Check().Confines || abi >= abiSockets {
		return listener
	}
	return guardedListener{listener}
}

type guardedListener struct{ *net.UnixListener }

func (l guardedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if !mayBeConfined(conn) {
			return conn, nil
		}
		_ = conn.Close()
	}
}

// mayBeConfined is true when in doubt, as for a peer that has passed its socket on and exited.
func mayBeConfined(conn *net.UnixConn) bool {
	peer, err := peerOf(conn)
	if err != nil {
		return true
	}
	// A child cannot change its user, nor leave this PID namespace for an outer one.
	if int(peer.Uid) != os.Geteuid() || peer.Pid == 0 {
		return false
	}
	theirs, err := readStatus(strconv.Itoa(int(peer.Pid)))
	if err != nil || theirs.dead {
		return true
	}
	ours, err := readStatus("self")
	return err != nil || theirs.noNewPrivs && theirs.filters > ours.filters
}

func peerOf(conn *net.UnixConn) (peer *unix.Ucred, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	closed := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if closed != nil {
		return nil, closed
	}
	return peer, err
}

type status struct {
	dead, noNewPrivs bool
	filters          int
}

func readStatus(process string) (s status, _ error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%s/status", process))
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
		switch name {
		case "State":
			s.dead = strings.HasPrefix(value, "Z") || strings.HasPrefix(value, "X")
		case "NoNewPrivs":
			s.noNewPrivs = value == "1"
		case "Seccomp_filters":
			s.filters, _ = strconv.Atoi(value)
		}
	}
	return s, err
}
