package display

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"

	"comstar/internal/platform/hint"
)

// From linux/fb.h and linux/kd.h.
const (
	fbioGetVScreenInfo = 0x4600
	fbioGetFScreenInfo = 0x4602
	fbioBlank          = 0x4611
	kdSetMode          = 0x4b3a
	kdText, kdGraphics = 0, 1
)

type fbBitfield struct{ offset, length, _ uint32 }

type fbVarScreenInfo struct {
	xres, yres, _, _         uint32
	xoffset, yoffset         uint32
	bitsPerPixel, _          uint32
	red, green, blue, transp fbBitfield
	_                        [20]uint32
}

type fbFixScreenInfo struct {
	_          [16]byte
	smemStart  uintptr
	smemLen    uint32
	_          [3]uint32
	_          [3]uint16
	lineLength uint32
	_          uintptr
	_          [2]uint32
	_          [3]uint16
}

// framebuffer is an open, mapped /dev/fbN.
type framebuffer struct {
	file    *os.File
	mapping []byte
	format  format
	console *os.File // nil unless it was put in graphics mode
}

// findFramebuffer opens device, or for "auto" the first that works. Its paths
// are taken from root.
func findFramebuffer(root, device string, rotate int) (*panel, error) {
	paths := []string{filepath.Join(root, device)}
	if device == "auto" {
		paths, _ = filepath.Glob(filepath.Join(root, "dev/fb[0-9]*")) // fails only for a bad pattern
	}
	var first error
	for _, path := range paths {
		fb, pixels, err := openFramebuffer(path, rotate)
		if err == nil {
			fb.console = claimConsole(filepath.Join(root, "dev/tty0"))
			return &panel{drawer: pixels, kernel: fb, backlight: findBacklight(filepath.Join(root, "sys/class/backlight"))}, nil
		}
		if first == nil {
			first = fmt.Errorf("use %s: %w", path, err)
		}
	}
	switch {
	case first == nil:
		return nil, hint.New("there is no /dev/fbN", "connect a screen, or set the display to off")
	case errors.Is(first, fs.ErrNotExist):
		return nil, hint.Add(first, "connect the screen, or set the display to auto")
	case errors.Is(first, fs.ErrPermission):
		return nil, hint.Add(first, "add this user to the video group")
	}
	return nil, first
}

func openFramebuffer(path string, rotate int) (*framebuffer, *surface, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, errors.Unwrap(err) // the caller names the path
	}
	fb := &framebuffer{file: file}
	pixels, err := fb.mapPixels(rotate)
	if err != nil {
		_ = fb.close()
		return nil, nil, err
	}
	return fb, pixels, nil
}

func (fb *framebuffer) mapPixels(rotate int) (*surface, error) {
	f, fix, err := fb.query()
	if err != nil {
		return nil, hint.Add(err, "check that it is a framebuffer")
	}
	fb.format = f
	// The mapping starts on a page, and the pixels may not.
	lead := int(fix.smemStart % uintptr(os.Getpagesize()))
	fb.mapping, err = unix.Mmap(int(fb.file.Fd()), 0, lead+int(fix.smemLen), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, hint.Add(fmt.Errorf("map its memory: %w", err), "see dmesg for its driver's reason")
	}
	pixels, err := newSurface(fb.file.Name(), fb.mapping[lead:], f, rotate)
	if err != nil {
		return nil, err
	}
	return pixels, pixels.Halt()
}

func (fb *framebuffer) query() (format, fbFixScreenInfo, error) {
	var v fbVarScreenInfo
	var fix fbFixScreenInfo
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, fb.file.Fd(), fbioGetVScreenInfo, uintptr(unsafe.Pointer(&v)))
	if errno == 0 {
		_, _, errno = unix.Syscall(unix.SYS_IOCTL, fb.file.Fd(), fbioGetFScreenInfo, uintptr(unsafe.Pointer(&fix)))
	}
	if errno != 0 {
		return format{}, fix, fmt.Errorf("read its format: %w", errno)
	}
	field := func(b fbBitfield) channel { return channel{int(b.offset), int(b.length)} }
	return format{
		width: int(v.xres), height: int(v.yres), xOffset: int(v.xoffset), yOffset: int(v.yoffset),
		stride: int(fix.lineLength), bits: int(v.bitsPerPixel),
		red: field(v.red), green: field(v.green), blue: field(v.blue), alpha: field(v.transp),
	}, fix, nil
}

func (fb *framebuffer) check() error {
	now, _, err := fb.query()
	if err == nil && now != fb.format {
		return errors.New("its format has changed")
	}
	return err
}

func (fb *framebuffer) blank(dark bool) error {
	level := powerOn
	if dark {
		level = powerOff
	}
	return unix.IoctlSetInt(int(fb.file.Fd()), fbioBlank, level)
}

func (fb *framebuffer) close() error {
	var err error
	if fb.mapping != nil {
		err = unix.Munmap(fb.mapping)
	}
	if fb.console != nil {
		// Always to text: graphics mode at the start was left by a crash.
		err = errors.Join(err, unix.IoctlSetInt(int(fb.console.Fd()), kdSetMode, kdText), fb.console.Close())
	}
	return errors.Join(err, fb.file.Close())
}

// claimConsole stops the kernel drawing text and a cursor over the picture. It
// returns nil where that is not permitted.
func claimConsole(path string) *os.File {
	tty, err := os.OpenFile(path, os.O_WRONLY|unix.O_NOCTTY, 0)
	if err != nil {
		return nil
	}
	if unix.IoctlSetInt(int(tty.Fd()), kdSetMode, kdGraphics) != nil {
		_ = tty.Close()
		return nil
	}
	return tty
}
