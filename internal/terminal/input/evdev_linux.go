package input

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The requests of linux/input.h, as arm and x86 number them.
const (
	toKernel, fromKernel = 1 << 30, 2 << 30

	getSlots, getKeys, getAxis, setMask = 0x0a, 0x18, 0x40, 0x93
)

func ioctl[T any](file *os.File, request uintptr, argument *T) error {
	conn, err := file.SyscallConn() // Fd would make reads block, so that Close could not end them
	if err != nil {
		return err
	}
	var errno unix.Errno
	err = conn.Control(func(fd uintptr) {
		_, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request|unsafe.Sizeof(*argument)<<16|'E'<<8, uintptr(unsafe.Pointer(argument)))
	})
	if errno != 0 {
		return errno
	}
	return err
}

type axis struct{ value, least, most, _, _, _ int32 }

func readAxis(file *os.File, code uintptr) (a axis) {
	_ = ioctl(file, fromKernel|(getAxis+code), &a) // one that it lacks stays zero
	return a
}

// rangeOf is that of the first of these axes that the device has, or nil.
func rangeOf(file *os.File, codes ...uintptr) []int32 {
	for _, code := range codes {
		if a := readAxis(file, code); a.least != a.most {
			return []int32{a.least, a.most}
		}
	}
	return nil
}

// touchState is the events that would bring a new reader up to date.
func touchState(file *os.File) []event {
	var keys [keyCodes / 8]byte
	if ioctl(file, fromKernel|getKeys, &keys) != nil {
		return nil
	}
	state := []event{
		{evKey, btnTouch, int32(keys[btnTouch/8]>>(btnTouch%8)&1 | keys[btnLeft/8]>>(btnLeft%8)&1)},
		{evAbs, absX, readAxis(file, absX).value},
		{evAbs, absY, readAxis(file, absY).value},
	}
	slot := readAxis(file, absSlot)
	for _, code := range []uint16{absTrackingID, absMTX, absMTY} {
		slots := struct {
			code   uint32
			values [maxSlots]int32
		}{code: uint32(code)}
		if ioctl(file, fromKernel|getSlots, &slots) != nil {
			return state // it has no slots
		}
		for i := range min(slot.most+1, maxSlots) {
			state = append(state, event{evAbs, absSlot, i}, event{evAbs, code, slots.values[i]})
		}
	}
	return append(state, event{evAbs, absSlot, slot.value})
}

// onlyKeys has the kernel withhold every other key, and the scan codes, which would give them away.
func onlyKeys(file *os.File, codes []uint16) error {
	var keys [keyCodes / 8]byte
	for _, code := range codes {
		keys[code/8] |= 1 << (code % 8)
	}
	if err := mask(file, evKey, keys[:]); err != nil {
		return err
	}
	return mask(file, evSyn, []byte{1<<evSyn | 1<<evKey | 1<<evAbs, 0, 0, 0, 0, 0, 0, 0}) // evSyn's mask is of the types
}

func mask(file *os.File, kind uint32, wanted []byte) error {
	var pinned runtime.Pinner
	pinned.Pin(&wanted[0])
	defer pinned.Unpin()
	return ioctl(file, toKernel|setMask, &struct {
		kind, size uint32
		codes      uint64
	}{kind, uint32(len(wanted)), uint64(uintptr(unsafe.Pointer(&wanted[0])))})
}
