//go:build unix

package appliance

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

const hatOnCard = "/card/" + hatFile

func TestAChangeOfHATRestartsOnce(t *testing.T) {
	m := newMachine(t)
	for _, c := range []struct {
		card, mistake, want string
		restarts            int
	}{
		{"hat:", "", "", 0},
		{"hat: WM8960", "", "dtoverlay=wm8960\n", 1},
		{"hat: other", "comstar.yaml:1: hat takes wm8960", "dtoverlay=wm8960\n", 1},
		{"hat:", "", "", 2},
		{"hat: wm8960", "", "dtoverlay=wm8960\n", 3},
	} {
		m.put(onCard, c.card)
		m.start(c.mistake)
		m.start(c.mistake)
		if m.get(hatOnCard) != c.want || m.restarts != c.restarts {
			t.Errorf("after %q and %d restarts, %s holds %q", c.card, m.restarts, hatFile, m.get(hatOnCard))
		}
	}
}

func TestAFaultyCardCausesNoRestartLoop(t *testing.T) {
	for fault, c := range map[string]struct {
		mistake  string
		restarts int
	}{"refuses": {"cannot be written", 0}, "drops": {"does not keep", 0}, "forgets": {"does not keep", 1}} {
		m := newMachine(t)
		m.put(onCard, "hat: wm8960")
		m.command = func(ctx context.Context, name string, args ...string) ([]byte, error) {
			if fault == "refuses" && strings.Contains(strings.Join(args, " "), "-o rw") {
				return nil, errors.New("write-protected")
			}
			if fault == "drops" && name == "umount" {
				_ = os.Remove(args[0] + "/" + hatFile)
			}
			return m.run(ctx, name, args...)
		}
		if err := m.boot(t.Context()); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			_ = os.Remove(m.path(hatOnCard))
			m.start(c.mistake)
		}
		if m.restarts != c.restarts {
			t.Errorf("a card that %s writes caused %d restarts", fault, m.restarts)
		}
	}
}
