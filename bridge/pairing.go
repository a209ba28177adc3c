package bridge

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"comstar/internal/platform/mdns"
	"comstar/internal/terminal/recite"
)

const codeVariable = "COMSTAR_PAIR_BY_CODE"

// allowCode lets an unpaired terminal search the network, unless it is simulated or has no way to tell anyone its code.
func (b *bridge) allowCode(options Options) error {
	screen, sound := cmp.Or(options.Display, b.config.Screen.Device), cmp.Or(options.Audio, b.config.Audio.Backend)
	allowed := screen != "virtual" && sound != "virtual" && (screen != "off" || sound != "off")
	switch choice := strings.ToLower(strings.TrimSpace(os.Getenv(codeVariable))); choice {
	case "":
	case "on", "off":
		allowed = choice == "on"
	default:
		return fmt.Errorf("$%s is %q; it takes on or off", codeVariable, choice)
	}
	if allowed {
		b.link.Hubs = mdns.Hubs
	}
	return nil
}

func (b *bridge) reciteCode(ctx context.Context) {
	needed := func() bool { return !b.display.Status().OK && b.audio.Status().Speaker.OK }
	(&recite.Reciter{Room: b.room, Needed: needed, Speak: b.speaker.Speak}).Run(ctx)
}
