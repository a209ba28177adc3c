package input

import (
	"bufio"
	"encoding/binary"
	"io"
	"math/bits"
)

// The types and codes of linux/input-event-codes.h.
const (
	evSyn, evKey, evAbs = 0, 1, 3

	synReport, synMTReport, synDropped = 0, 2, 3

	absX, absY                = 0x00, 0x01
	absSlot, absMTX, absMTY   = 0x2f, 0x35, 0x36
	absTrackingID             = 0x39
	btnLeft, btnTouch         = 0x110, 0x14a
	btnToolPen, btnToolFinger = 0x140, 0x145
	keyQ, keyA, keyZ          = 16, 30, 44
	propDirect                = 1
	keyPressed, keyRepeated   = 1, 2
	keyCodes                  = 0x300
)

// longBytes is the size of C's long. An event begins with two, for its time.
const longBytes = bits.UintSize / 8

type event struct {
	kind, code uint16
	value      int32
}

// readEvents returns the error that ended the stream. After the kernel has dropped events,
// each gets synDropped in place of the rest of that report.
func readEvents(stream io.Reader, long int, each func(event)) error {
	record := make([]byte, 2*long+8)
	buffered := bufio.NewReaderSize(stream, 64*len(record))
	dropping := false
	for {
		if _, err := io.ReadFull(buffered, record); err != nil {
			return err
		}
		body, order := record[2*long:], binary.NativeEndian
		e := event{order.Uint16(body), order.Uint16(body[2:]), int32(order.Uint32(body[4:]))}
		switch {
		case e.kind == evSyn && e.code == synDropped:
			dropping = true
		case !dropping:
			each(e)
		case e.kind == evSyn && e.code == synReport:
			dropping = false
			each(event{kind: evSyn, code: synDropped})
		}
	}
}
