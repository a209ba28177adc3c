//go:build image

package image

import (
	"fmt"
	"path/filepath"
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
	d.shell("modprobe uinput; mount -t vfat -o ro /dev/comstar-boot /boot/firmware; install /boot/firmware/uinput /tmp; umount /boot/firmware")

	d.takesASpeakerphonesKeys()
	d.leavesAKeyboardAlone()
	d.takesTouches("multi", "47,53,54,57", "3 57 7,3 53 %d,3 54 %d,0 0 0", "3 57 -1,0 0 0")
	d.takesTouches("single", "0,1", "3 0 %d,3 1 %d,1 330 1,0 0 0", "1 330 0,0 0 0")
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
	d.await("the bridge to notice "+name, time.Second, func() bool {
		for line := range strings.Lines(d.hub.Run("doctor").Stdout) {
			if strings.HasSuffix(strings.TrimSpace(line), " "+name) || strings.Contains(line, name+", last touched") {
				return listed
			}
		}
		return !listed
	})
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
	d.expect("grep -c '^input:.*comstar' /etc/group || true", "0")
}

func (d *desk) takesTouches(name, axes, down, up string) {
	d.plug(name, "330", axes)
	d.awaitDoctor(name, true)
	tap := func(x, y int) { d.send(name, fmt.Sprintf(down, x, y)+","+up) }
	const leftButton, rightButton, buttonRow = 1000, 3000, 2800

	d.client.Call("sleep_enter", nil).OK()
	tap(leftButton, buttonRow)
	d.awaitAnswer("sleep_status", `{"sleeping":false}`)

	// The kernel leaves out the first of these taps' position, and the second's height, since they have not changed.
	for _, step := range []struct {
		x    int
		want string
	}{{leftButton, "Tea"}, {rightButton, "Coffee"}} {
		d.await("a screen with no buttons", 200*time.Millisecond, func() bool { return !d.showsButtons() })
		answer := d.client.Go("ask", rig.Args{"question": "Tea or coffee?", "choices": []string{"Tea", "Coffee"}, "timeout_ms": 30000})
		d.await("the buttons", 200*time.Millisecond, d.showsButtons)
		time.Sleep(time.Second) // a touch in a question's first moments is ignored
		tap(step.x, buttonRow)
		answer().Is(`{"outcome":"touched","choice":"` + step.want + `"}`)
	}
	d.shell("kill $(cat /tmp/" + name + ".pid)")
	d.awaitDoctor(name, false)
}

// showsButtons looks near the left end of the first, where no label or clock is.
func (d *desk) showsButtons() bool {
	picture := d.screenshot("question")
	return rgb(picture, 70, 330) != rgb(picture, 2, 330)
}
