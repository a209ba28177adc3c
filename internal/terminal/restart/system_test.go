package restart

import (
	"strings"
	"testing"

	"comstar/internal/protocol/health"
)

const kernelPanic = `Panic#1 Part1
<5>[    0.000000] Kernel command line: quiet key=hunter2
<3>[   61.100000] mmc0: Timeout waiting for hardware interrupt.
<4>[   62.000000] x1 : 00000068756e7465 x0 : 0000000000000000
<0>[   62.100000] Kernel panic - not syncing: Attempted to kill init! exitcode=0x00000007
<4>[   62.100001] Call trace:
<4>[   62.100002]  show_stack+0x20/0x38 (C)
<4>[   62.100003]  do_exit+0x8f0/0x9a0
<0>[   62.100004] Kernel Offset: disabled
`

func TestASystemsRestartIsNamedOnlyAsFarAsItIsKnown(t *testing.T) {
	const cannotTell = "cannot tell which"
	facts := map[string][2]string{
		"running": {imageFolder + "mark", "running\n"}, "stopped": {imageFolder + "mark", "stopped\n"},
		"kept": {imageFolder + "ram", "kept\n"}, "lost": {imageFolder + "ram", "lost\n"},
		"update": {imageFolder + "update", "yes\n"}, "asked": {imageFolder + "asked", "yes\n"}, "panic": {imageFolder + "panic", kernelPanic},
		"pi3":      {deviceTree + "compatible", "raspberrypi,3-model-b\x00brcm,bcm2837\x00"},
		"pi4":      {deviceTree + "compatible", "raspberrypi,4-model-b\x00brcm,bcm2711\x00"},
		"pi5":      {deviceTree + "compatible", "raspberrypi,5-model-b\x00brcm,bcm2712\x00"},
		"cold":     {deviceTree + "chosen/bootloader/rsts", "\x00\x00\x10\x00"},
		"warm":     {deviceTree + "chosen/bootloader/pm_rsts", "\x00\x00\x10\x20"},
		"sagged":   {deviceTree + "chosen/power/power_reset", "\x00\x00\x00\x02"},
		"surged":   {deviceTree + "chosen/power/power_reset", "\x00\x00\x00\x01"},
		"overheat": {deviceTree + "chosen/power/power_reset", "\x00\x00\x00\x04"},
	}
	for evidence, want := range map[string]struct {
		cause cause
		words string
	}{
		"stopped lost":                {orderly, "good order"},
		"stopped kept asked update":   {update, "for an update"},
		"running kept asked update":   {update, "for an update"},
		"update":                      {update, "for an update"},
		"running kept asked":          {killed, "forced"},
		"running kept panic":          {panicked, "panicked: Attempted to kill init!"},
		"stopped kept panic update":   {panicked, "(during an update)"},
		"running lost update":         {power, "lost power (during an update)"},
		"running kept":                {watchdog, "as the watchdog does"},
		"running":                     {unknown, cannotTell},
		"":                            {unknown, cannotTell},
		"pi3 cold":                    {power, "lost power"},
		"running lost pi3":            {unknown, cannotTell},
		"running kept pi3 cold":       {unknown, cannotTell},
		"running lost pi3 warm":       {watchdog, "by the watchdog or after a kernel panic"},
		"running lost pi4 cold":       {unknown, cannotTell},
		"running kept pi4 warm":       {watchdog, "as the watchdog does"},
		"running lost pi5 cold":       {power, "lost power"},
		"running kept pi5 sagged":     {power, "too low"},
		"running lost pi5 surged":     {power, "too high"},
		"running lost pi5 overheat":   {power, "overheated"},
		"stopped lost pi5 cold asked": {orderly, "good order"},
	} {
		m := &system{t: t}
		m.boot(nil)
		for name := range strings.FieldsSeq(evidence) {
			m.set(facts[name][0], facts[name][1])
		}
		got, happened := systemRestart(run{Boot: "earlier"}, m.root)
		if !happened || got.Cause != want.cause || !strings.Contains(got.Why, want.words) {
			t.Errorf("%q gives %+v, want %v", evidence, got, want)
		}
	}
}

func TestAKernelPanicComesWithItsLinesAndTheBridges(t *testing.T) {
	m := newSystem(t)
	m.start(false)
	if found := m.keeper.Findings(); found != nil {
		t.Errorf("a first start has %+v", found)
	}
	m.log.Info("connected")
	m.keeper.save()
	m.boot(map[string]string{imageFolder + "mark": "running", imageFolder + "panic": kernelPanic})
	m.start(false)
	_, lines, _ := strings.Cut(m.want(health.Warning, "the system, 5 s ago: the kernel panicked").Log, " INFO ")
	const want = `connected
kernel, 61 s after boot: mmc0: Timeout waiting for hardware interrupt.
kernel, 62 s after boot: Kernel panic - not syncing: Attempted to kill init! exitcode=0x00000007
kernel, 62 s after boot: Call trace:
kernel, 62 s after boot:  do_exit+0x8f0/0x9a0`
	if lines != want {
		t.Errorf("the lines are:\n%s", lines)
	}
}

func TestOnAnySystemAnOrderlyRestartIsNoWarning(t *testing.T) {
	m := newSystem(t)
	m.start(false)
	m.keeper.End(nil, false)
	m.boot(nil)
	m.start(false)
	m.want(health.OK, "the bridge had stopped before it went down")
}
