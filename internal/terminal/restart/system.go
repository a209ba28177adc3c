package restart

import (
	"cmp"
	"encoding/binary"
	"io/fs"
	"strings"
)

const (
	// imageFolder is filled at boot by the card image's /usr/libexec/comstar/last-boot. Other systems lack it.
	imageFolder = "run/comstar-last-boot/"
	deviceTree  = "sys/firmware/devicetree/base/"
)

// systemRestart says how the boot before this one ended. Before is the bridge's last run, if it had one.
func systemRestart(before run, root fs.FS) (_ restart, happened bool) {
	fact := func(name string) string { return strings.TrimSpace(read(root, imageFolder+name)) }
	mark, updating := fact("mark"), fact("update") != ""
	found := restart{System: true, Lines: join(before.Lines, kernelLines(fact("warnings")))}
	switch {
	case fact("panic") != "":
		reason, lines := panicLines(fact("panic"))
		found.Cause, found.Why = panicked, "the kernel panicked: "+cmp.Or(reason, "its reason was lost")
		found.Lines = join(before.Lines, lines)
	case updating && (mark != "running" || fact("asked") != ""):
		found.Cause, found.Why, found.Lines = update, "it restarted for an update", before.Lines
	case mark == "stopped":
		found.Cause, found.Why, found.Lines = orderly, "it was shut down in good order", before.Lines
	case mark == "" && before.Boot == "":
		return restart{}, false
	case mark == "" && before.Ended != "":
		found.Cause, found.Why = orderly, "the bridge had stopped before it went down"
	case fact("asked") != "":
		found.Cause, found.Why = killed, "a program forced it to, with no shutdown"
	default:
		found.Cause, found.Why = suddenStop(root, fact("ram"))
	}
	if updating && found.Cause != update {
		found.Why += " (during an update)"
	}
	return found, true
}

// suddenStop tells a loss of power from a reset, where the board allows. RAM is "kept", "lost" or unknown.
func suddenStop(root fs.FS, ram string) (cause, string) {
	// The Pi 5's power chip says why it cut out.
	const overVoltage, underVoltage, overheated = 1 << 0, 1 << 1, 1 << 2
	chip := cell(root, "chosen/power/power_reset")
	// The PM_RSTS register, under both of the names that it goes by. Every restart of a Pi is by its watchdog.
	const wasReset, wasPoweredOn = 1 << 5, 1 << 12
	status := cell(root, "chosen/bootloader/rsts") | cell(root, "chosen/bootloader/pm_rsts")
	board := read(root, deviceTree+"compatible")
	pi := strings.Contains(board, "raspberrypi,")
	// A Pi 4 cycles its own power after a reset, to bring its card back to 3.3 V.
	poweredOn := status&wasPoweredOn != 0 && !strings.Contains(board, "brcm,bcm2711")
	reset := status&wasReset != 0
	switch {
	case chip&underVoltage != 0:
		return power, "its power supply's voltage fell too low"
	case chip&overVoltage != 0:
		return power, "its power supply's voltage rose too high"
	case chip&overheated != 0:
		return power, "its power chip overheated, and cut the power"
	case ram == "kept" && (reset || status&wasPoweredOn == 0):
		return watchdog, "it was reset with the power on, as the watchdog does when the system hangs"
	case reset:
		return watchdog, "it was reset with the power on, by the watchdog or after a kernel panic"
	case ram != "kept" && poweredOn, ram == "lost" && !pi:
		return power, "it lost power"
	}
	return unknown, "it lost power, or was reset by the watchdog or after a kernel panic; this machine cannot tell which"
}

// cell reads a number from the device tree, or gives 0.
func cell(root fs.FS, name string) uint32 {
	value := read(root, deviceTree+name)
	if len(value) != 4 {
		return 0
	}
	return binary.BigEndian.Uint32([]byte(value))
}
