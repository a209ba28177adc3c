package pins

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/warthog618/go-gpiocdev"
	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/gpio/gpioreg"

	"comstar/internal/platform/hint"
)

// The labels of the chips behind the 40-pin header: up to the Pi 3, on the Pi 4, and on the Pi 5.
var headerChips = []string{"pinctrl-bcm2835", "pinctrl-bcm2711", "pinctrl-rp1"}

const headerLines = 28

var registering sync.Mutex

// ByName finds one of this board's pins, and leaves it as it is. A pin that is found stays in
// periph's registry, so it keeps its level from one user to the next. A missing one is looked for afresh.
func ByName(name string) (gpio.PinIO, error) {
	registering.Lock()
	defer registering.Unlock()
	if pin := gpioreg.ByName(name); pin != nil {
		return pin, nil
	}
	chips, unreadable := readChips()
	device, offset := locate(chips, name)
	switch {
	case device != "":
		pin := &line{name: name, device: device, offset: offset, edges: make(chan struct{}, 1)}
		return pin, gpioreg.Register(pin)
	case unreadable != nil:
		return nil, hint.Add(fmt.Errorf("find the pin %q: %w", name, unreadable), "add this user to the group gpio")
	case chips == nil:
		return nil, hint.Add(fmt.Errorf("find the pin %q: there is no /dev/gpiochipN", name), "check that this machine has pins")
	}
	return nil, hint.Add(fmt.Errorf("this board has no pin %q", name), "use a name such as GPIO17")
}

type chip struct {
	device, label string
	lines         []string // their names, which may be empty
}

// readChips returns those that it can read, and why it could not read the first of the others.
func readChips() (chips []chip, unreadable error) {
	for _, device := range gpiocdev.Chips() {
		opened, err := gpiocdev.NewChip(device)
		if err != nil {
			unreadable = cmp.Or(unreadable, err)
			continue
		}
		c := chip{device: device, label: opened.Label}
		for offset := range opened.Lines() {
			info, _ := opened.LineInfo(offset) // or else it has no name
			c.lines = append(c.lines, info.Name)
		}
		_ = opened.Close()
		chips = append(chips, c)
	}
	return chips, unreadable
}

// locate returns no device if there is no such pin. A Pi's header goes by position: mainline
// kernels call GPIO4 "GPIO_GCLK", for one, and give a Pi 5's lines no names at all.
func locate(chips []chip, name string) (device string, offset int) {
	for _, c := range chips {
		if !slices.Contains(headerChips, c.label) {
			continue
		}
		for offset := range min(headerLines, len(c.lines)) {
			if name == fmt.Sprint("GPIO", offset) {
				return c.device, offset
			}
		}
	}
	for _, c := range chips {
		if name != "" && slices.Contains(c.lines, name) {
			return c.device, slices.Index(c.lines, name)
		}
	}
	return "", 0
}
