//go:build image && linux

// Uinput plugs in an input device for as long as it runs: uinput NAME KEYS AXES.
// KEYS and AXES are lists of codes, such as 114,115. An axis reads 0 to 4095, and makes the device direct.
// It sends the events that it reads as lines of TYPE CODE VALUE.
package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The requests of linux/uinput.h.
const (
	create                                = 0x5501
	setType, setKey, setAxis, setProperty = 0x40045564, 0x40045565, 0x40045567, 0x4004556e
)

const slotAxis = 0x2f

// description is struct uinput_user_dev.
type description struct {
	Name                    [80]byte
	ID                      [4]uint16
	Effects                 uint32
	Most, Least, Fuzz, Flat [64]int32
}

type event struct {
	Time       [2]int64
	Type, Code uint16
	Value      int32
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func codes(list string) (all []int) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		code, err := strconv.Atoi(word)
		check(err)
		all = append(all, code)
	}
	return all
}

func main() {
	file, err := os.OpenFile("/dev/uinput", os.O_WRONLY, 0)
	check(err)
	set := func(request uint, value int) { check(unix.IoctlSetInt(int(file.Fd()), request, value)) }
	device := description{ID: [4]uint16{unix.BUS_USB}}
	copy(device.Name[:], os.Args[1])
	for _, key := range codes(os.Args[2]) {
		set(setType, unix.EV_KEY)
		set(setKey, key)
	}
	for _, axis := range codes(os.Args[3]) {
		set(setType, unix.EV_ABS)
		set(setProperty, 1)
		set(setAxis, axis)
		device.Most[axis] = 4095
	}
	device.Most[slotAxis] = 4
	check(binary.Write(file, binary.NativeEndian, device))
	set(create, 0)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var e event
		_, err := fmt.Sscan(lines.Text(), &e.Type, &e.Code, &e.Value)
		check(err)
		check(binary.Write(file, binary.NativeEndian, e))
	}
}
