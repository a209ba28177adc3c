package input

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A device is one of /dev/input, in one role.
type device struct {
	path  string
	touch bool // or else it has keys
}

// A bitmap is one of a device's capabilities as sysfs prints it: longs in hex, the highest first.
type bitmap struct {
	words []string
	long  int // bytes
}

func (b bitmap) has(bit uint16) bool {
	size := 8 * b.long
	i := len(b.words) - 1 - int(bit)/size
	if i < 0 {
		return false
	}
	word, _ := strconv.ParseUint(b.words[i], 16, 64)
	return word>>(int(bit)%size)&1 == 1
}

// discover names the touchscreens, and the devices with a key that has a job, by their paths. Class is
// /sys/class/input, so nothing is opened. A keyboard is never among them.
func discover(class fs.FS, long int) map[device]string {
	found := map[device]string{}
	nodes, _ := fs.Glob(class, "event*")
	for _, node := range nodes {
		read := func(name string) string {
			text, _ := fs.ReadFile(class, path.Join(node, "device", name))
			return strings.TrimSpace(string(text))
		}
		readBits := func(name string) bitmap { return bitmap{strings.Fields(read(name)), long} }
		keys := readBits("capabilities/key")
		if slices.ContainsFunc([]uint16{keyQ, keyA, keyZ}, keys.has) {
			continue
		}
		touch := isTouchscreen(keys, readBits("capabilities/abs"), readBits("properties"))
		if touch || hasJob(keys) {
			found[device{"/dev/input/" + node, touch}] = read("name")
		}
	}
	return found
}

// isTouchscreen leaves out touchpads, pens and mice. Older drivers do not say that they are direct.
func isTouchscreen(keys, axes, properties bitmap) bool {
	positions := axes.has(absX) && axes.has(absY) || axes.has(absMTX) && axes.has(absMTY)
	pointer := slices.ContainsFunc([]uint16{btnToolFinger, btnLeft}, keys.has)
	return positions && !keys.has(btnToolPen) && (properties.has(propDirect) || keys.has(btnTouch) && !pointer)
}

func hasJob(keys bitmap) bool {
	for code := range keyJobs {
		if keys.has(code) {
			return true
		}
	}
	return false
}
