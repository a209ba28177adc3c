//go:build image

package image

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"comstar/internal/dev/must"
)

// The answers to Imager's dialog, in the samples of package card.
const (
	imagerSamples  = "../../../protocol/card/testdata/imager"
	imagerNetwork  = "Zoë's Café"
	imagerPassword = "correct horse"
	imagerHostname = "porch"
)

// customise writes what Raspberry Pi Imager 1.x or 2.x does.
func (c card) customise(version int) { c.customiseAs(map[int]string{1: "1.9", 2: "2.0"}[version]) }

func (c card) customiseAs(format string) {
	files, err := os.ReadDir(filepath.Join(imagerSamples, format))
	must.Succeed(c.t, err)
	for _, file := range files {
		text := readFile(c.t, imagerSamples, format, file.Name())
		if file.Name() == "cmdline.txt" {
			text = strings.TrimSpace(c.read(file.Name())) + text
		}
		c.write(file.Name(), text)
	}
}

// expectCustomised requires that the dialog's answers are in use, and that its secrets are in no block of the boot partition.
func (m *machine) expectCustomised(c card) {
	m.t.Helper()
	m.awaitBoot()
	key := regexp.MustCompile(`[0-9a-f]{64}`).FindString(readFile(m.t, imagerSamples, "2.0", "network-config"))
	m.expect("hostname", imagerHostname)
	m.expect("grep -hE '^(Hidden|PreSharedKey)=' /var/lib/iwd/=5a6fc3ab277320436166c3a9.psk | sort", "Hidden=true\nPreSharedKey="+key)
	m.expect("grep ^Country= /run/comstar/iwd/main.conf", "Country=DE")
	m.expect("grep time_zone: /run/comstar/bridge.yaml", " *time_zone: 'Europe/Berlin'")
	m.expect("cut -d' ' -f3 /run/comstar/ssh/authorized_keys", "ann@desk\nbo@lap")
	m.await("SSH to listen", time.Second, func() bool { return strings.Contains(m.shell("busybox netstat -ltn"), ":22 ") })

	listing := run(m.t, "mdir", "-b", "-i", c.fat(), "::")
	if regexp.MustCompile(`user-data|network-config|meta-data|firstrun`).MatchString(listing) {
		m.t.Errorf("Imager's files are still on the boot drive:\n%s", listing)
	}
	blocks := readFile(m.t, c.copyPartition(bootPart))
	for _, secret := range []string{key, "hashOfTheLoginPassword"} {
		if strings.Contains(blocks, secret) {
			m.t.Errorf("the boot partition's blocks still hold %s", secret)
		}
	}
	if settings := c.read(settingsFile); !strings.Contains(settings, "hostname: '"+imagerHostname+"'") {
		m.t.Errorf("%s was not filled in:\n%s", settingsFile, settings)
	}
}
