//go:build unix

package child

import (
	"os"
	"os/exec"
	"sync"
	"syscall"

	"comstar/internal/platform/sandbox"
)

// watch kills its process group when its stdin ends, as it does however the parent dies.
const watch = `trap '' TERM INT HUP; read -r _; kill -9 0`

// A group is led by its watcher, so its id cannot be reused until that is reaped.
type group struct {
	mu      sync.Mutex
	watcher *exec.Cmd // nil once closed
	child   *os.Process
}

func startGroup(cmd *exec.Cmd, rules *sandbox.Rules) (*group, error) {
	watcher := exec.Command("/bin/sh", "-c", watch)
	watcher.Env, watcher.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := watcher.StdinPipe(); err != nil { // held open until Wait
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	g := &group{watcher: watcher}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watcher.Process.Pid}
	if err := rules.Start(cmd); err != nil {
		g.close()
		return nil, err
	}
	g.child = cmd.Process
	return g, nil
}

func (g *group) terminate() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.watcher != nil {
		_ = syscall.Kill(-g.watcher.Process.Pid, syscall.SIGTERM)
	}
}

func (g *group) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.child != nil {
		_ = g.child.Kill() // it may have left the group
	}
	if g.watcher != nil {
		_ = syscall.Kill(-g.watcher.Process.Pid, syscall.SIGKILL)
		_ = g.watcher.Wait()
		g.watcher = nil
	}
}
