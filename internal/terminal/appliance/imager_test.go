//go:build unix

package appliance

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"comstar/internal/protocol/card"
)

const imagersProfile = iwdDir + "/=5a6fc3ab277320436166c3a9.psk"

// customised is a machine whose card is fresh from Imager.
func customised(t *testing.T, format string) *machine {
	m := newMachine(t)
	template, _, _ := card.Render(nil, card.Settings{})
	m.put(onCard, string(template))
	if err := os.CopyFS(m.path("/card"), os.DirFS("../../protocol/card/testdata/imager/"+format)); err != nil {
		t.Fatal(err)
	}
	return m
}

func (m *machine) isCustomised() {
	m.t.Helper()
	m.holds(imagersProfile, "PreSharedKey=")
	m.holds(iwdRunConfig, "Country=DE")
	m.holds(bridgeConfig, "Europe/Berlin")
	m.holds(authorizedKeys, "ann@desk\nssh-ed25519 ")
	if m.hostname != "porch" {
		m.t.Errorf("the host name is %q", m.hostname)
	}
}

func (m *machine) imagersFiles() (found int) {
	for _, name := range card.ImagerFiles {
		if _, err := os.Stat(m.path("/card/" + name)); err == nil {
			found++
		}
	}
	return found
}

func TestImagersSettingsMoveIntoTheCardsFile(t *testing.T) {
	for format, secret := range map[string]string{"1.9": "network-config", "2.0": "user-data", "script": "firstrun.sh"} {
		m := customised(t, format)
		size := len(m.get("/card/" + secret))
		if err := os.Link(m.path("/card/"+secret), m.path("/blocks")); err != nil {
			t.Fatal(err)
		}
		m.start("")
		m.isCustomised()
		if m.imagersFiles() != 0 || m.get("/blocks") != string(make([]byte, size)) {
			t.Errorf("%s: %d files remain, and the blocks of %s hold %q", format, m.imagersFiles(), secret, m.get("/blocks"))
		}
		m.holds(onCard, "hostname: 'porch'")
		writes := m.writes
		m.start("")
		m.isCustomised()
		if m.writes != writes {
			t.Errorf("%s: the second boot wrote to the card", format)
		}

		m.put(onCard, "hostname: hall\n")
		m.start("")
		if m.get(authorizedKeys)+m.get(imagersProfile) != "" || m.hostname != "hall" {
			t.Errorf("%s: what was taken out of the file is still in use", format)
		}
	}
}

func TestTheCardsFileWinsOverImager(t *testing.T) {
	m := customised(t, "2.0")
	m.put(onCard, "hostname: hall\nwifi:\n  name: Home\n  password: hunter22\n")
	for range 2 {
		m.start("")
		m.holds(iwdDir+"/Home.psk", "hunter22")
		m.holds(iwdRunConfig, "Country=DE")
		if m.hostname != "hall" || m.get(imagersProfile) != "" || strings.Contains(m.get(onCard), "hunter") || m.imagersFiles() != 0 {
			t.Errorf("the host name is %q, and the card holds %q", m.hostname, m.get(onCard))
		}
	}
}

func TestMistakesLoseNothingOfImagers(t *testing.T) {
	m := customised(t, "2.0")
	m.put(onCard, "hostnam: x\n")
	m.start("comstar.yaml:1: unknown key")
	m.isCustomised()

	network := m.get("/card/network-config")
	m.put(onCard, "hostname:\n")
	m.put("/card/network-config", network+"\toops")
	m.start("or delete network-config")
	m.put("/card/network-config", m.get("/card/network-config")[:len(network)])
	m.start("")
	m.isCustomised()
}

// The power goes at each write to the card in turn: before it, in the middle of it, and just after.
func TestPowerCutsLoseNothingOfImagers(t *testing.T) {
	half := func(before, after string) string { return after[:len(before)/2] + before[len(before)/2:] }
	otherHalf := func(before, after string) string { return before[:512] + after[512:] }
	edited := func(before, _ string) string { return "#\n" + before }
	for write, damages := range map[int][]func(before, after string) string{
		1: {half, otherHalf, edited},
		2: {half},
	} {
		name := map[int]string{1: onCard, 2: "/card/network-config"}[write]
		damages = append(damages, func(before, _ string) string { return before }, func(_, after string) string { return after })
		for _, damage := range damages {
			m := customised(t, "2.0")
			before := m.get(name)
			if err := os.Link(m.path(name), m.path("/blocks")); err != nil {
				t.Fatal(err)
			}
			var atCut string
			m.command = func(ctx context.Context, program string, args ...string) ([]byte, error) {
				if atCut != "" {
					return nil, errors.New("no power")
				}
				if program == "umount" && m.writes == write {
					atCut = m.get(storedFile)
				}
				return m.run(ctx, program, args...)
			}
			_ = m.boot(t.Context())
			m.command = m.run
			m.put(storedFile, atCut)
			m.put(name, damage(before, m.get("/blocks")))
			for range 2 {
				m.start("")
				m.isCustomised()
			}
			if m.imagersFiles() != 0 || (m.repairs == 1) != (name == onCard) {
				t.Errorf("after a cut in write %d and %d repairs, %d of Imager's files remain", write, m.repairs, m.imagersFiles())
			}
		}
	}
}
