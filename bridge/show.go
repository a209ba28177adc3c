package bridge

import "comstar/internal/tool"

// shown is the card's part of the state, guarded by the bridge's mu.
type shown struct{}

func (b *bridge) screenTools() tool.Set { return nil }
