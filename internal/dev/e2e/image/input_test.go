//go:build image

package image

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/rig"
)

// A desk is a running terminal, into which the guest's own kernel plugs input devices.
type desk struct {
	*machine
	hub    *rig.Hub
	client *rig.Client
}

func TestTouchAndKeysThroughUinput(t *testing.T) {
	t.Parallel()
	d := &desk{hub: rig.StartHub(t)}
	helper := filepath.Join(t.TempDir(), "uinput")
	run(t, "env", "GOARCH=arm64", "CGO_ENABLED=0", "go", "build", "-trimpath", "-tags", "image", "-o", helper, "./uinput")
	c := flash(t)
	files := c.bootFiles()
	rig.Run(t, nil, rig.HubProgram, "card", files, d.hub.Run("invite", "kitchen", "--address", hubAddress).OK()).OK()
	c.write(settingsFile, strings.Replace(readFile(t, files, settingsFile), "\nbridge:", "\nbridge:\n  wake_word: {engine: \"off\"}", 1))
	c.write("uinput", readFile(t, filepath.Dir(helper), "uinput"))

	d.machine = bootVirt(t, c, routeTo(d.hub))
	d.awaitBoot()
	d.await("the terminal to come online", time.Second, func() bool {
		return d.hub.Online("kitchen") && d.hub.Run("call", "sleep_status").Code == 0
	})
	d.client = d.hub.Connect("/mcp", d.hub.Token("resident"))
	d.shell("modprobe uinput; mkdir /tmp/boot; mount -t vfat /dev/comstar-boot /tmp/boot; install /tmp/boot/uinput /tmp; umount /tmp/boot")

	d.takesASpeakerphonesKeys()
	d.leavesAKeyboardAlone()
	d.takesTouches("multitouch", "47,53,54,57", "3 57 7,3 53 %d,3 54 %d,0 0 0", "3 57 -1,0 0 0")
	d.takesTouches("singletouch", "0,1", "3 0 %d,3 1 %d,1 330 1,0 0 0", "1 330 0,0 0 0")
}

// plug returns the device's node.
func (d *desk) plug(name, keys, axes string) string {
	d.shell(fmt.Sprintf("mkfifo /tmp/%s; /tmp/uinput %[1]s '%s' '%s' <>/tmp/%[1]s >/dev/null 2>&1 & echo $! >/tmp/%[1]s.pid", name, keys, axes))
	var node string
	d.await("the device "+name, time.Second, func() bool {
		node = d.shell("grep -lx " + name + " /sys/class/input/event*/device/name 2>/dev/null | cut -d/ -f5 || true")
		return node != ""
	})
	d.shell("udevadm settle")
	return "/dev/input/" + node
}

// awaitDoctor waits until the hub's doctor lists the device, or no longer does.
func (d *desk) awaitDoctor(name string, listed bool) {
	d.await("the bridge to notice "+name, time.Second, func() bool { return strings.Contains(d.hub.Run("doctor").Stdout, name) == listed })
}

func (d *desk) send(name, events string) {
	d.shell("echo " + events + " | tr , '\\n' >/tmp/" + name)
}

func (d *desk) awaitAnswer(name, want string) {
	d.t.Helper()
	d.await(name+" to give "+want, 500*time.Millisecond, func() bool { return d.client.Call(name, nil).OK().Has(want) })
}

func (d *desk) takesASpeakerphonesKeys() {
	d.client.Call("volume_set", rig.Args{"percent": 50}).OK()
	d.plug("speakerphone", "113,114,115,169,248", "")
	d.awaitDoctor("speakerphone", true)
	press := func(code int) { d.send("speakerphone", fmt.Sprintf("1 %d 1,0 0 0,1 %[1]d 0,0 0 0", code)) }
	press(169)
	press(115)
	d.awaitAnswer("volume_get", `{"percent":60,"muted":false}`)
	press(113)
	d.awaitAnswer("volume_get", `{"percent":60,"muted":true}`)
	press(114)
	d.awaitAnswer("volume_get", `{"percent":50,"muted":false}`)
	press(248)
	d.awaitAnswer("mic_status", `{"muted":true}`)
}

func (d *desk) leavesAKeyboardAlone() {
	node := d.plug("keyboard", d.shell("seq -s, 1 120"), "")
	d.expect("stat -c '%U %G %a' "+node, "root input 660")
	const groups = "grep Groups /proc/$(systemctl show -p MainPID --value comstar-bridge)/status"
	if ids := strings.Fields(d.shell(groups)); slices.Contains(ids, d.shell("stat -c %g "+node)) {
		d.t.Errorf("the bridge is in the keyboard's group: %v", ids)
	}
}

func (d *desk) takesTouches(name, axes, down, up string) {
	d.plug(name, "330", axes)
	d.awaitDoctor(name, true)
	tap := func(x, y int) { d.send(name, fmt.Sprintf(down, x, y)+","+up) }

	// The kernel leaves out each reading that is the same as the last tap's.
	var row int
	for i, want := range []string{"Tea", "Coffee"} {
		answer := d.client.Go("ask", rig.Args{"question": "Tea or coffee?", "choices": []string{"Tea", "Coffee"}, "timeout_ms": 30000})
		d.await("the buttons", 200*time.Millisecond, func() bool { return d.buttonRow("question") > 0 })
		time.Sleep(time.Second) // a touch in a question's first moments is ignored
		row = cmp.Or(row, d.buttonRow("question"))
		tap(1000+2000*i, row)
		answer().Is(`{"outcome":"touched","choice":"` + want + `"}`)
		d.await("the buttons to go", 200*time.Millisecond, func() bool { return d.buttonRow("answered") == 0 })
	}
	d.client.Call("sleep_enter", nil).OK()
	tap(3000, row)
	d.awaitAnswer("sleep_status", `{"sleeping":false}`)

	d.shell("kill $(cat /tmp/" + name + ".pid)")
	d.awaitDoctor(name, false)
}

// buttonRow is the reading at the height of two wide buttons, or 0 if the display shows none.
func (d *desk) buttonRow(picture string) int {
	screen := d.screenshot(picture)
	for y, run := 479, 0; y > 200; y-- {
		if colour := rgb(screen, 90, y); colour == rgb(screen, 710, y) && colour != rgb(screen, 1, y) {
			run++
		} else {
			run = 0
		}
		if run == 50 {
			return (y + run/2) * 4095 / 480
		}
	}
	return 0
}
