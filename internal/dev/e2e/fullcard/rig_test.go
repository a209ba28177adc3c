// Package fullcard_test keeps settings, alerts and the wake word on a small disk that it fills.
package fullcard_test

import (
	"os"
	"path/filepath"
	"testing"

	"comstar/internal/dev/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A card is a data folder on a disk of its own.
type card struct {
	*rig.Disk
	t *testing.T
}

// newCard returns nil once the test has run in another process, as rig.SmallDisk does.
func newCard(t *testing.T) *card {
	disk := rig.SmallDisk(t, 256<<10)
	if disk == nil {
		return nil
	}
	return &card{disk, t}
}

func (c card) path(name string) string { return filepath.Join(c.Dir, name) }

func (c card) read(name string) string {
	text, _ := os.ReadFile(c.path(name))
	return string(text)
}

// terminal is paired if there is a hub, and has yet to start.
func (c card) terminal(hub *rig.Hub) *rig.Terminal {
	term := rig.NewTerminal(c.t, rig.Env("COMSTAR_BRIDGE_DATA="+c.Dir))
	if hub != nil {
		term.Run("pair", hub.Run("invite", "hall", "--address", hub.Tunnel).OK()).OK()
	}
	return term
}
