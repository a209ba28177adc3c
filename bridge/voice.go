package bridge

import "comstar/display"

// hearing is the voice's part of the state, guarded by the bridge's mu.
type hearing struct{}

// show adds the voice's state to a scene. Mode is empty unless a caller has set it.
func (h *hearing) show(*display.Scene) {}
