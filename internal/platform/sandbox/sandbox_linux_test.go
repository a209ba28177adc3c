package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "dial" {
		conn, err := net.Dial("unix", os.Args[2])
		if err == nil {
			_, _ = io.Copy(os.Stdout, conn)
		}
		return
	}
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0") // or each child would take a second to exit
	goleak.VerifyTestMain(m)
}

// output runs a command as on a kernel with this ABI.
func output(t *testing.T, rules *Rules, abi int, command ...string) string {
	t.Helper()
	var out strings.Builder
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout = &out
	if err := rules.start(cmd, abi); err != nil {
		t.Error(err)
	}
	_ = cmd.Wait()
	return out.String()
}

func newestABI(t *testing.T) int {
	if support := Check(); !support.Confines {
		t.Fatalf("%s; %s", support.Gap, support.Fix)
	}
	abi, _ := kernelABI()
	return abi
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestEveryABIHidesFilesAndTheSocket(t *testing.T) {
	self, _ := os.Executable()
	hidden, open := t.TempDir(), t.TempDir()
	write(t, hidden+"/file", "secret")
	write(t, open+"/file", "public")
	socket := filepath.Join(hidden, "s")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	defer serving.Wait()
	defer listener.Close()
	serving.Go(func() {
		for {
			conn, err := guardedListener{listener}.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, "welcome")
			_ = conn.Close()
		}
	})

	for abi := abiRefer; abi <= newestABI(t); abi++ {
		if got := output(t, Hide(hidden), abi, "cat", hidden+"/file", open+"/file"); got != "public" {
			t.Errorf("with ABI %d the child read %q", abi, got)
		}
		if got := output(t, Hide(hidden), abi, self, "dial", socket); got != "" {
			t.Errorf("with ABI %d the socket said %q", abi, got)
		}
	}
	if got, err := exec.Command(self, "dial", socket).Output(); string(got) != "welcome" {
		t.Errorf("an ordinary process got %q, %v", got, err)
	}
}

func TestNoThreadStaysInAChildsSandbox(t *testing.T) {
	rules, abi := Hide(t.TempDir()), newestABI(t)
	before, _ := readStatus("self")
	var starts sync.WaitGroup
	for range 20 {
		starts.Go(func() {
			if got := output(t, rules, abi, "sh", "-c", "cat /proc/$PPID/task/*/environ"); got != "" {
				t.Error("the child read its parent's environment")
			}
		})
	}
	starts.Wait()
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		if after, err := readStatus("self/task/" + thread.Name()); err == nil && after != before {
			t.Errorf("thread %s is left as %+v", thread.Name(), after)
		}
	}
	if dumpable, _ := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0); dumpable != 1 {
		t.Error("the process is no longer dumpable")
	}
}

func TestReplacingAWatchedFileOutdatesTheRules(t *testing.T) {
	etc := t.TempDir()
	write(t, etc+"/key", "")
	write(t, etc+"/resolv.conf", "old")
	write(t, etc+"/next", "new")
	near, far := Hide(etc+"/key"), Hide(t.TempDir())
	near.Watch(etc + "/resolv.conf")
	far.Watch(etc + "/resolv.conf")
	if near.Outdated() {
		t.Error("the rules are outdated at once")
	}
	if err := os.Rename(etc+"/next", etc+"/resolv.conf"); err != nil {
		t.Fatal(err)
	}
	if !near.Outdated() || far.Outdated() {
		t.Errorf("outdated beside a hidden file: %t; far from one: %t", near.Outdated(), far.Outdated())
	}
}

func TestASymlinkLoopHidesNothing(t *testing.T) {
	loop := filepath.Join(t.TempDir(), "loop")
	if err := os.Symlink("loop", loop); err != nil {
		t.Fatal(err)
	}
	if got := output(t, Hide(loop, ""), newestABI(t), "echo", "runs"); got != "runs\n" {
		t.Errorf("the child said %q", got)
	}
}

func TestSupportNamesWhatIsMissing(t *testing.T) {
	for want, got := range map[string]Support{
		"false this kernel has no Landlock": supportOf(0, unix.ENOSYS),
		"false Landlock is turned off":      supportOf(0, unix.EOPNOTSUPP),
		"false a system call filter":        supportOf(0, unix.EPERM),
		"false this kernel's Landlock is":   supportOf(1, nil),
		"true this kernel's Landlock does":  supportOf(5, nil),
		"true ;":                            supportOf(6, nil),
	} {
		if !strings.HasPrefix(fmt.Sprintf("%t %s;", got.Confines, got.Gap), want) {
			t.Errorf("got %+v; want %q", got, want)
		}
	}
}
