//go:build unix

package appliance

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mdlayher/wifi"

	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/card"
	"comstar/tunnel"
)

// machine is a temporary root, with stand-ins for mount and iwd. Its card is in place only while mounted.
type machine struct {
	*appliance
	t                 *testing.T
	hostname          string
	objects, journal  string
	routers           []*wifi.BSS
	writes, restarts  int
	repairs           int
	beforeCardWritten func()
}

const onCard = "/card/" + card.FileName

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, beforeCardWritten: func() {}}
	m.appliance = &appliance{root: t.TempDir(), log: slog.New(slog.DiscardHandler), command: m.run, networked: func() bool { return false }}
	for _, dir := range []string{"/card", "/boot", "/data/bridge", iwdDir, runDir, "/etc/iwd", filepath.Dir(firmwarePath)} {
		if err := os.MkdirAll(m.path(dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	config, err := os.ReadFile("../../../image/root" + iwdConfig)
	if err != nil {
		t.Fatal(err)
	}
	m.put(iwdConfig, string(config))
	m.wifi.scanned = func() []*wifi.BSS { return m.routers }
	return m
}

func (m *machine) run(_ context.Context, name string, args ...string) ([]byte, error) {
	switch {
	case name == "mount" && args[4] == bootDevice:
		if strings.HasPrefix(args[3], "rw") {
			m.writes++
			m.beforeCardWritten()
		}
		return nil, os.Rename(m.path("/card"), args[5])
	case name == "umount":
		return nil, os.Rename(args[0], m.path("/card"))
	case name == "busybox":
		m.hostname = args[1]
		return nil, nil
	case name == "busctl":
		return []byte(m.objects), nil
	case name == "fsck.vfat":
		m.repairs++
		return nil, nil
	case name == "systemctl" && slices.Contains(args, "reboot"):
		m.restarts++
		return nil, nil
	case name == "journalctl" || name == "dmesg":
		return []byte(m.journal), nil
	}
	return nil, errors.New("no such program")
}

func (m *machine) put(path, text string) {
	if err := os.WriteFile(m.path(path), []byte(text), 0o600); err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) get(path string) string {
	data, _ := os.ReadFile(m.path(path))
	return string(data)
}

func (m *machine) holds(path, want string) {
	m.t.Helper()
	if got := m.get(path); !strings.Contains(got, want) {
		m.t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func (m *machine) start(wantMistake string) {
	m.t.Helper()
	m.mistakes = nil
	if err := errors.Join(os.RemoveAll(m.path(runDir)), m.boot(m.t.Context())); err != nil {
		m.t.Fatal(err)
	}
	if got := strings.Join(m.mistakes, "\n"); !strings.Contains(got, wantMistake) || (got == "") != (wantMistake == "") {
		m.t.Fatalf("mistakes: %q, want %q", got, wantMistake)
	}
}

func TestBoots(t *testing.T) {
	m := newMachine(t)
	ticket, _ := tunnel.Ticket{Hub: make([]byte, 32), Addresses: []string{"127.0.0.1:8771"}}.Encode()
	key := "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + strings.Repeat("A", 43)
	text := "ticket: " + ticket + "\nwifi:\n  name: Café\n  password: ' hunter\\2'\n  country: de\nhostname: hall\nssh_key: " + key +
		"\ntime_zone: Europe/Berlin\nbridge:\n  screen:\n    rotate: 90\n"
	const profile, passphrase = iwdDir + "/=436166c3a9.psk", `Passphrase=\shunter\\2` + "\n"
	m.put(onCard, text)
	var atPowerCut string
	m.beforeCardWritten = func() {
		m.holds(ticketFile, ticket)
		m.holds(storedFile, "hunter")
		atPowerCut = m.get(storedFile)
	}
	m.start("")
	m.beforeCardWritten = func() {}
	erased := m.get(onCard)
	if len(erased) != len(text) || strings.Contains(erased, "hunter") || strings.Contains(erased, "comstar1") {
		t.Fatalf("the card holds %q", erased)
	}
	m.holds(iwdRunConfig, "[General]\nCountry=DE\nEnable")

	for _, boot := range []struct{ card, stored, mistake string }{
		{strings.Replace(text, "' hun", "     ", 1), atPowerCut, ""},
		{erased, "", ""},
		{erased + "hostnam: x\n", "", "comstar.yaml:12: unknown key"},
		{strings.Replace(erased, "90", "45", 1), "", "comstar.yaml:11: rotate takes"},
		{erased + "    device: hdmi\n", "", "comstar.yaml:12: device takes"},
		{strings.Replace(erased, "Café", "Other", 1), "", "comstar.yaml:4: type the password"},
	} {
		if m.put(onCard, boot.card); boot.stored != "" {
			m.put(storedFile, boot.stored)
		}
		m.start(boot.mistake)
		m.holds(profile, passphrase)
		m.holds(bridgeConfig, "rotate: 90\n  notice_file:")
		m.holds(bridgeConfig, "Europe/Berlin")
		m.holds(authorizedKeys, key)
		if m.hostname != "hall" {
			t.Errorf("the host name is %q", m.hostname)
		}
	}

	m.put(onCard+".txt", "wifi:\n  name: Open Air\n  open: yes\n")
	m.start("delete one of the two")
	if known, _ := filepath.Glob(m.path(iwdDir + "/*")); len(known) != 1 || filepath.Base(known[0]) != "Open Air.open" ||
		m.get(authorizedKeys) != "" {
		t.Errorf("iwd knows %q, and SSH allows %q", known, m.get(authorizedKeys))
	}
}

func TestStoredSettings(t *testing.T) {
	released, err := os.ReadFile("../../dev/e2e/formats/testdata/1-first-release/card.json")
	if err != nil {
		t.Fatal(err)
	}
	m := newMachine(t)
	m.put(storedFile, string(released))
	m.start("there is no comstar.yaml")
	m.holds(iwdDir+"/=436166c3a92032.psk", `Passphrase=test\s#password`)
	m.holds(iwdRunConfig, "Country=DE")
	m.holds(bridgeConfig, "rotate: 90")
	m.holds(bridgeConfig, "Europe/Berlin")
	m.holds(authorizedKeys, "ssh-ed25519")
	if m.hostname != "hall" {
		t.Errorf("the host name is %q", m.hostname)
	}

	const newer, settings = `{"version":9999}`, "wifi:\n  name: Home\n  password: correct horse\n  country: DE\n"
	m.put(onCard, settings)
	m.put(storedFile, newer)
	if err := m.boot(t.Context()); !errors.Is(err, jsonfile.ErrNewer) || m.get(storedFile) != newer || m.get(onCard) != settings {
		t.Errorf("newer settings gave %v, and became %s", err, m.get(storedFile))
	}

	m.put(storedFile, `{"vers`)
	m.start("The stored settings are lost")
	m.holds(storedFile, "correct horse")
}

func TestSaysWhatIsHappening(t *testing.T) {
	m := newMachine(t)
	m.wifi.Name = "Home"
	if notice, status := m.look(t.Context()); !strings.Contains(notice, "Wi-Fi has not started") || !strings.Contains(status, notice) {
		t.Errorf("got %q and %q", notice, status)
	}
	bridge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"link":{"state":"online","room":"hall"}}`)
	}))
	defer bridge.Close()
	m.statusURL = bridge.URL
	if notice, status := m.look(t.Context()); notice != "" || status != "Paired with the room hall, and connected to the hub." {
		t.Errorf("online, got %q and %q", notice, status)
	}
}

func TestStatusWritesAreFewAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMachine(t)
		watch := func(span time.Duration) {
			ctx, cancel := context.WithTimeout(t.Context(), span)
			defer cancel()
			m.watch(ctx)
		}
		watch(time.Hour)
		watch(time.Hour)
		m.holds("/card/"+card.StatusName, "No network")
		m.holds(noticeFile, "No network")
		if m.writes != 1 {
			t.Errorf("one status took %d writes", m.writes)
		}
		up := false
		m.networked = func() bool { up = !up; return up }
		if watch(3 * time.Minute); m.writes != 1+statusBurst {
			t.Errorf("a flapping network took %d writes", m.writes-1)
		}
	})
}
