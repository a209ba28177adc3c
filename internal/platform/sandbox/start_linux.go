package sandbox

import (
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// keptCapabilities are all that a child of root keeps. Several of the others, such as
// CAP_PERFMON and CAP_SYS_ADMIN, would let it read other processes in spite of Landlock.
const keptCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID | 1<<unix.CAP_KILL |
	1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_NET_RAW | 1<<unix.CAP_SYS_NICE | 1<<unix.CAP_SYS_TTY_CONFIG

// starting guards the dumpable flag, of which a process has one.
var starting sync.Mutex

// Start is cmd.Start for a confined process. With nil rules, or where [Check] says
// that nothing is confined, it starts an ordinary one.
func (r *Rules) Start(cmd *exec.Cmd) error {
	if r == nil || !Check().Confines {
		return cmd.Start()
	}
	abi, _ := kernelABI()
	return r.start(cmd, abi)
}

// start restricts one thread and forks from it, so the program need not run itself again.
func (r *Rules) start(cmd *exec.Cmd, abi int) error {
	set, err := newRuleset(abi)
	if err != nil {
		return err
	}
	defer set.close()
	if err := set.fill(r); err != nil {
		return err
	}

	// While that thread lives it shares the child's sandbox, so Landlock would let
	// the child read this whole process through it. Not being dumpable stops that.
	starting.Lock()
	defer starting.Unlock()
	dumpable, _ := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0)
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("guard this process's memory: %w", err)
	}
	defer func() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, uintptr(dumpable), 0, 0, 0) }()

	return onDisposableThread(func() error {
		if err := restrictThread(set, abi); err != nil {
			return err
		}
		if r.offline {
			if err := denySockets(); err != nil {
				return fmt.Errorf("deny sockets: %w", err)
			}
		}
		return cmd.Start()
	})
}

// onDisposableThread runs work on a thread that nothing else will use, and returns once that thread has ended.
func onDisposableThread(work func() error) error {
	var thread int // stays 0 unless a thread was used up here
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // Go never ends the main thread, so hold it and take another
			defer runtime.UnlockOSThread()
			done <- onDisposableThread(work)
			return
		}
		thread = unix.Gettid()
		done <- work() // returning while locked ends the thread
	}()
	err := <-done
	for thread != 0 && unix.Tgkill(unix.Getpid(), thread, 0) == nil {
		time.Sleep(100 * time.Microsecond)
	}
	return err
}

func restrictThread(set ruleset, abi int) error {
	// This also keeps exec from giving root its capabilities back.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if abi < abiSockets {
		if err := markThread(); err != nil {
			return fmt.Errorf("add a seccomp filter: %w", err)
		}
	}
	return set.enforce()
}

func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData // capabilities 0 to 31, and the rest
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Effective &= keptCapabilities
	sets[0].Permitted &= keptCapabilities
	sets[0].Inheritable &= keptCapabilities
	sets[1] = unix.CapUserData{}
	return unix.Capset(&header, &sets[0])
}
