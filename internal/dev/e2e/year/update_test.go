//go:build year

package year

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"aead.dev/minisign"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/signature"
	"comstar/internal/protocol/terminal"
)

// An updater signs programs that are never run: a process cannot be started in fake time.
type updater struct {
	key    minisign.PrivateKey
	header []byte // of an executable for this processor
}

func newUpdater() *updater {
	public, key, err := minisign.GenerateKey(nil)
	must(err)
	must(os.Setenv(signature.KeyVariable, public.String()))
	self, err := os.Open("/proc/self/exe")
	must(err)
	defer self.Close()
	header, err := io.ReadAll(io.LimitReader(self, 64))
	must(err)
	return &updater{key, header}
}

// steps are those that `comstar update` sends.
func (u *updater) steps() []terminal.UpdateStep {
	program := slices.Concat(u.header, bytes.Repeat([]byte(rand.Text()), 1000))
	digest := minisign.NewReader(bytes.NewReader(program))
	_, err := io.Copy(io.Discard, digest)
	must(err)
	id, size, sum := rand.Text(), int64(len(program)), fmt.Sprintf("%x", sha256.Sum256(program))
	return []terminal.UpdateStep{
		{ID: id, Offer: &terminal.UpdateOffer{Size: size, SHA256: sum, Signature: string(digest.Sign(u.key))}},
		{ID: id, Piece: program},
		{ID: id, Offset: size, Try: &terminal.UpdateTrial{SHA256: sum, Within: time.Minute}},
	}
}

// update sends a new program through the hub, if all is well. The bridge checks and stores it, and ends by itself.
func (h *house) update(t trouble) {
	c := t.at
	others := slices.DeleteFunc(slices.Clone(h.plan), func(other trouble) bool { return other == t })
	if !others.calm(t.from, t.from.Add(time.Second), h.hub, c) {
		h.count("updates put off for another trouble")
		return
	}
	c.setUpdating(true)
	defer c.setUpdating(false)
	for _, step := range h.updater.steps() {
		if status, err := ask(h, operator.Update, admin.RoomUpdate{Room: c.name, Step: step}); err != nil || status.Outcome == terminal.Refused {
			h.miss(now(), "the %s did not take an update: %s %v", c.name, status.Why, err)
			return
		}
	}
	select {
	case <-c.ended:
	case <-time.After(patience):
		h.miss(now(), "the %s did not stop for its update", c.name)
		c.stop()
	}
	passTrial(c.disk)
	h.startAgain(c)
}

func (c *computer) setUpdating(updating bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.updating = updating
}

// poseAsLauncher has the next update.Run take itself for a launcher's child, which returns where it would replace the process.
func poseAsLauncher() {
	must(os.Setenv("COMSTAR_BRIDGE_LAUNCHER", "/nonexistent"))
	must(os.Setenv("COMSTAR_BRIDGE_WATCH", "child"))
}

// passTrial records what the launcher would, in the format that launchers of every release share.
func passTrial(d *disk) {
	defer d.setFull(d.full)
	d.setFull(false)
	path := filepath.Join(d.dir, "updates", "state.json")
	text, err := os.ReadFile(path)
	must(err)
	var state map[string]any
	must(json.Unmarshal(text, &state))
	last := state["last"].(map[string]any)
	state["previous"], state["good"], last["outcome"] = state["good"], last["sha256"], terminal.Updated
	text, err = json.Marshal(state)
	must(err)
	must(os.WriteFile(path, text, 0o600))
}
