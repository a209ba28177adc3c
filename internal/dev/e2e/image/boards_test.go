//go:build image

package image

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
)

func TestRaspi3b(t *testing.T) {
	t.Parallel()
	c := flash(t)
	files := c.bootFiles()
	// QEMU's model of the Pi's watchdog resets the board as soon as it is armed.
	dir := t.TempDir()
	m := boot(t, dir, files, "ttyS1", "systemd.watchdog_sec=0",
		"-d", "unimp", "-D", filepath.Join(dir, "unimplemented"),
		"-M", "raspi3b", "-dtb", filepath.Join(files, "bcm2837-rpi-3-b.dtb"),
		"-drive", "if=sd,format=raw,file="+c.path, "-serial", "null", "-serial", "stdio")
	m.awaitBoot()
	t.Logf("booted in %s", m.age())
	m.expect("findmnt -nro SOURCE,VFS-OPTIONS /", `/dev/mmcblk\dp2 ro,.*`)
	m.expect("findmnt -nro SOURCE /data", `/dev/mmcblk\dp3`)
	m.expect("cat /sys/class/watchdog/watchdog0/identity", `Broadcom BCM2835.*`)
	m.expect("stat -c %G:%a /dev/gpiochip0", `gpio:660`)
	m.expect("systemctl is-active comstar-card comstar-bridge", "active\nactive")
	m.expectGrown(c)

	// QEMU's mailbox knows neither of the module's requests, and logs each.
	asked := func(tag string) bool {
		return strings.Contains(readFile(t, dir, "unimplemented"), "unhandled tag 0x"+tag)
	}
	m.expect("cat /sys/module/comstar_firmware/parameters/throttled", "0x0")
	if !asked("00030046") || asked("00038064") {
		t.Errorf("before a restart, the firmware was asked:\n%s", readFile(t, dir, "unimplemented"))
	}
	_, err := io.WriteString(m.keyboard, "systemctl reboot -ff --reboot-argument='0 tryboot'\n")
	must.Succeed(t, err)
	m.awaitExit()
	if !asked("00038064") || !m.askedForTryboot() {
		t.Errorf("the firmware was not asked for tryboot:\n%s", m.tail())
	}
}

func TestADamagedDataPartitionOnUSB(t *testing.T) {
	t.Parallel()
	c := flash(t)
	c.usb = true
	start, size := c.partition(dataPart)
	damage := strings.Repeat("damaged!", int(size/8))
	file, err := os.OpenFile(c.path, os.O_RDWR, 0)
	must.Succeed(t, err)
	defer file.Close()
	_, err = file.WriteAt([]byte(damage), start)
	must.Succeed(t, err)

	m := bootVirt(t, c, "")
	m.awaitBoot()
	m.await("words on the screen", time.Second, func() bool {
		shown := m.screenshot("damaged") // until the guest has a display, QEMU shows words of its own, 640 wide
		return shown.Bounds().Dx() == 800 && lit(shown) > 0.002 && strings.Contains(m.shell("cat /dev/vcs1"), "data partition")
	})
	m.cut()
	if status := c.read(statusFile); !strings.Contains(status, "data partition") {
		t.Errorf("%s says %q", statusFile, status)
	}
	after := make([]byte, size)
	_, err = file.ReadAt(after, start)
	must.Succeed(t, err)
	if string(after) != damage {
		t.Error("the damaged partition was written to")
	}
}

func (m *machine) expectGrown(c card) {
	m.t.Helper()
	start, size := c.partition(dataPart)
	if start+size != cardBytes {
		m.t.Errorf("the data partition ends at %d of %d", start+size, cardBytes)
	}
	if held := m.number("findmnt -bnro SIZE /data"); held < size*9/10 {
		m.t.Errorf("its file system holds %d of %d", held, size)
	}
}
