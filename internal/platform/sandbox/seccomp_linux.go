package sandbox

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

var (
	allowCall  = unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	refuseCall = unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
)

// addFilter binds the calling thread, and all that it starts, for good.
func addFilter(steps ...unix.SockFilter) error {
	program := unix.SockFprog{Len: uint16(len(steps)), Filter: &steps[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}

// denySockets uses seccomp, since Landlock does not stop UDP, and the service's unit forbids namespaces.
func denySockets() error {
	const (
		numberAt, archAt = 0, 4    // in struct seccomp_data
		firstX32         = 1 << 30 // amd64's second set of numbers
		load             = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equals           = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		atLeast          = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
	)
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return fmt.Errorf("there is no filter for %s", runtime.GOARCH)
	}
	return addFilter(
		unix.SockFilter{Code: load, K: archAt},
		unix.SockFilter{Code: equals, K: arch, Jt: 1}, refuseCall,
		unix.SockFilter{Code: load, K: numberAt},
		unix.SockFilter{Code: atLeast, K: firstX32, Jf: 1}, refuseCall,
		unix.SockFilter{Code: equals, K: unix.SYS_SOCKET, Jf: 1}, refuseCall,
		unix.SockFilter{Code: equals, K: unix.SYS_IO_URING_SETUP, Jf: 1}, refuseCall, // a ring can make sockets
		allowCall,
	)
}
