package camera

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unsafe"

	"golang.org/x/sys/unix"

	"comstar/internal/platform/hint"
)

// From linux/videodev2.h.
const (
	videoCapture = 1
	memoryMapped = 1
	bufferError  = 0x40
	formatMJPG   = 'M' | 'J'<<8 | 'P'<<16 | 'G'<<24
	formatJPEG   = 'J' | 'P'<<8 | 'E'<<16 | 'G'<<24
	formatYUYV   = 'Y' | 'U'<<8 | 'Y'<<16 | 'V'<<24

	spaceRec709, spaceJPEG       = 3, 7
	encodingDefault, encoding709 = 0, 2
	rangeDefault, rangeFull      = 0, 1

	ioWrite     = 1<<30 | 'V'<<8
	ioReadWrite = 3<<30 | 'V'<<8

	setFormat      = ioReadWrite | unsafe.Sizeof(v4l2Format{})<<16 | 5
	requestBuffers = ioReadWrite | unsafe.Sizeof(v4l2Request{})<<16 | 8
	queryBuffer    = ioReadWrite | unsafe.Sizeof(v4l2Buffer{})<<16 | 9
	queueBuffer    = ioReadWrite | unsafe.Sizeof(v4l2Buffer{})<<16 | 15
	dequeueBuffer  = ioReadWrite | unsafe.Sizeof(v4l2Buffer{})<<16 | 17
	streamOn       = ioWrite | unsafe.Sizeof(uint32(0))<<16 | 18
	setParameters  = ioReadWrite | unsafe.Sizeof(v4l2Parameters{})<<16 | 22
)

// In these, [0]uintptr aligns a union that holds a pointer, on 32 and 64 bits alike.
type (
	v4l2Format struct {
		kind                  uint32
		_                     [0]uintptr
		width, height, pixels uint32
		_, stride, _, space   uint32
		_, _                  uint32
		encoding, valueRange  uint32
		_                     [156]byte
	}
	v4l2Parameters struct {
		kind, _, _      uint32
		seconds, frames uint32
		_               [184]byte
	}
	v4l2Request struct{ count, kind, memory, _, _ uint32 }
	v4l2Buffer  struct {
		index, kind, used, flags, _ uint32
		_                           unix.Timeval
		_                           [5]uint32 // timecode, sequence
		memory                      uint32
		_                           [0]uintptr
		offset                      uint32
		_                           [0]uintptr
		length, _, _                uint32
	}
)

// These compile only if the sizes are the kernel's: 68 and 204 bytes on 32 bits, 88 and 208 on 64.
var (
	_ [48 + 5*unix.SizeofPtr]byte = [unsafe.Sizeof(v4l2Buffer{})]byte{}
	_ [200 + unix.SizeofPtr]byte  = [unsafe.Sizeof(v4l2Format{})]byte{}
)

func ioctl[T any](fd int, request uintptr, argument *T) error {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument)))
		if errno == 0 {
			return nil
		} else if errno != unix.EINTR {
			return errno
		}
	}
}

func readDevice(f *feed, path string) error {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open it: %w; check that it is plugged in, and that this user is in the group video", err)
	}
	defer unix.Close(fd) // which also stops the stream
	toPicture, err := chooseFormat(fd)
	if err != nil {
		return err
	}
	_ = ioctl(fd, setParameters, &v4l2Parameters{kind: videoCapture, seconds: 1, frames: 5}) // some have one rate only
	buffers, err := mapBuffers(fd)
	for _, buffer := range buffers {
		defer func() { _ = unix.Munmap(buffer) }()
	}
	if err == nil {
		err = ioctl(fd, streamOn, new(uint32(videoCapture)))
	}
	for err == nil && f.ctx.Err() == nil {
		err = capture(f, fd, buffers, toPicture)
	}
	if err != nil {
		return fmt.Errorf("capture: %w; check its cable and power", err)
	}
	return errClosed
}

// A converter makes a picture of a frame, which it does not keep.
type converter func(frame []byte) (picture, error)

// chooseFormat prefers what needs no encoding. A driver answers with the nearest that it has.
func chooseFormat(fd int) (converter, error) {
	for _, pixels := range []uint32{formatMJPG, formatYUYV} {
		format := v4l2Format{kind: videoCapture, width: 640, height: 480, pixels: pixels}
		err := ioctl(fd, setFormat, &format)
		switch {
		case errors.Is(err, unix.EINVAL): // some refuse instead
		case err != nil:
			return nil, fmt.Errorf("set its format: %w; check that it is a camera, and that no other program holds it", err)
		case format.pixels == formatMJPG, format.pixels == formatJPEG:
			return fromMJPG, nil
		case format.pixels == formatYUYV:
			encoder, err := newYUYVEncoder(format.yuyv())
			if err != nil {
				return nil, err
			}
			return encoder.encode, nil
		}
	}
	return nil, hint.New("it offers neither MJPG nor YUYV",
		"try its other /dev/videoN, serve it through go2rtc, or for a Pi camera use rpicam")
}

// yuyv takes from the colour space whatever the driver left at its default.
func (f v4l2Format) yuyv() yuyvFormat {
	return yuyvFormat{
		width: int(f.width), height: int(f.height), stride: int(f.stride),
		fullRange: f.valueRange == rangeFull || f.valueRange == rangeDefault && f.space == spaceJPEG,
		rec709:    f.encoding == encoding709 || f.encoding == encodingDefault && f.space == spaceRec709,
	}
}

func fromMJPG(frame []byte) (picture, error) {
	end := bytes.NewReader([]byte{0xFF, endOfImage}) // some cameras leave it out
	return readPicture(bufio.NewReader(io.MultiReader(bytes.NewReader(frame), end)))
}

// mapBuffers returns what it has mapped, even with an error.
func mapBuffers(fd int) (buffers [][]byte, _ error) {
	request := v4l2Request{count: 3, kind: videoCapture, memory: memoryMapped}
	if err := ioctl(fd, requestBuffers, &request); err != nil {
		return nil, err
	}
	for index := range request.count {
		buffer := v4l2Buffer{index: index, kind: videoCapture, memory: memoryMapped}
		if err := ioctl(fd, queryBuffer, &buffer); err != nil {
			return buffers, err
		}
		data, err := unix.Mmap(fd, int64(buffer.offset), int(buffer.length), unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			return buffers, err
		}
		buffers = append(buffers, data)
		if err := ioctl(fd, queueBuffer, &buffer); err != nil {
			return buffers, err
		}
	}
	return buffers, nil
}

// capture feeds one picture, if a whole one comes within 100 ms.
func capture(f *feed, fd int, buffers [][]byte, toPicture converter) error {
	poll := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	if _, err := unix.Poll(poll, 100); err != nil && !errors.Is(err, unix.EINTR) {
		return err
	}
	buffer := v4l2Buffer{kind: videoCapture, memory: memoryMapped}
	if err := ioctl(fd, dequeueBuffer, &buffer); errors.Is(err, unix.EAGAIN) && poll[0].Revents&unix.POLLERR == 0 {
		return nil
	} else if err != nil {
		return err
	}
	if data := buffers[buffer.index]; buffer.flags&bufferError == 0 {
		p, err := toPicture(data[:min(buffer.used, uint32(len(data)))])
		if err == nil {
			f.put(p)
		}
	}
	return ioctl(fd, queueBuffer, &buffer)
}
