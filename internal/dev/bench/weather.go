//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
)

// weather is what else competes for the processor.
type weather struct {
	load         string
	busy, stolen float64 // ticks since the boot
}

func look() weather {
	var user, nice, system, idle, disk, hard, soft, stolen float64
	must(fmt.Sscan(string(must(os.ReadFile("/proc/stat"))), new(string), &user, &nice, &system, &idle, &disk, &hard, &soft, &stolen))
	return weather{
		load: strings.Fields(string(must(os.ReadFile("/proc/loadavg"))))[0],
		busy: user + nice + system + hard + soft + stolen, stolen: stolen,
	}
}

func (w weather) since(before weather) string {
	return fmt.Sprintf("load average %s before and %s after; a virtual machine's host withheld %.0f%% of the time asked for",
		before.load, w.load, 100*(w.stolen-before.stolen)/max(w.busy-before.busy, 1))
}
