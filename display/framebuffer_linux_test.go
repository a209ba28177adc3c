package display

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"comstar/internal/dev/must"
)

func TestKernelStructsHaveTheKernelsLayout(t *testing.T) {
	var v fbVarScreenInfo
	var f fbFixScreenInfo
	got := [...]uintptr{unsafe.Sizeof(v), unsafe.Offsetof(v.red), unsafe.Sizeof(f), unsafe.Offsetof(f.lineLength)}
	want := map[uintptr][4]uintptr{8: {160, 32, 80, 48}, 4: {160, 32, 68, 44}}[unsafe.Sizeof(uintptr(0))]
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMissingFramebufferSaysWhatToDo(t *testing.T) {
	root := t.TempDir()
	expect := func(device, want string) {
		t.Helper()
		if _, err := findFramebuffer(root, device, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", device, err, want)
		}
	}
	expect("auto", "connect a screen")
	expect("/dev/fb1", "fb1: no such file or directory; connect the screen")
	must.Succeed(t, os.Mkdir(filepath.Join(root, "dev"), 0o755))
	must.Succeed(t, os.WriteFile(filepath.Join(root, "dev/fb0"), nil, 0o644))
	expect("auto", "check that it is a framebuffer")
}

func TestVanishedMemoryIsAnErrorNotACrash(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "fb"))
	must.Succeed(t, err)
	defer file.Close()
	must.Succeed(t, file.Truncate(320*240*2))
	memory, err := unix.Mmap(int(file.Fd()), 0, 320*240*2, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	must.Succeed(t, err)
	defer func() { must.Succeed(t, unix.Munmap(memory)) }()
	s, err := newSurface("test", memory, rgb565(320, 240), 0)
	must.Succeed(t, err)
	must.Succeed(t, s.Halt())
	must.Succeed(t, file.Truncate(0))
	if s.Halt() == nil {
		t.Error("drew on memory that has gone")
	}
}
