package hub

import (
	"comstar/internal/config"
	"comstar/internal/turn"
)

// talkOf is what a configuration says about spoken turns.
func talkOf(*config.Hub) *turn.Talk { return &turn.Talk{} }
