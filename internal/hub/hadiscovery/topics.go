package hadiscovery

import (
	"crypto/ed25519"
	"fmt"
	"strings"
)

// The last level of a room's topics, besides its controls' keys.
const (
	onlineLeaf   = "online"
	answersLeaf  = "available"
	speakerLeaf  = "speaker_available"
	problemLeaf  = "problem"
	problemsLeaf = "problems"
	commandLevel = "/set"
)

// Home Assistant's default payloads.
const (
	on, off                = "ON", "OFF"
	available, unavailable = "online", "offline"
	unknown                = "None"
)

// birthTopic is where Home Assistant says that it has started, whatever its discovery prefix.
const birthTopic = "homeassistant/status"

// topics are one hub's. Their methods take a room's id.
type topics struct{ prefix, hub string }

func topicsOf(prefix string, hub ed25519.PublicKey) topics {
	return topics{prefix, fmt.Sprintf("%x", []byte(hub[:8]))}
}

func (t topics) device(id string) string     { return "comstar_" + t.hub + "_" + id }
func (t topics) config(id string) string     { return t.prefix + "/device/" + t.device(id) + "/config" }
func (t topics) status() string              { return "comstar/" + t.hub + "/status" }
func (t topics) own(leaf string) string      { return "comstar/" + t.hub + "/" + leaf }
func (t topics) room(id, leaf string) string { return "comstar/" + t.hub + "/" + id + "/" + leaf }

// maxID is for a key of 40 characters, each at its longest, and what package roomid may add.
const maxID = 40*len("-10ffff-") + 10

// roomID spells a room's key in the characters that a discovery topic allows. No two keys share one.
func roomID(key string) string {
	var id strings.Builder
	for _, r := range key {
		if r == '_' || ('a' <= r && r <= 'z') || ('0' <= r && r <= '9') {
			id.WriteRune(r)
		} else {
			fmt.Fprintf(&id, "-%x-", r)
		}
	}
	return id.String()
}

// level returns the level of a topic that has n more after it. The topic's filter vouches for it.
func level(topic string, n int) string {
	levels := strings.Split(topic, "/")
	return levels[len(levels)-1-n]
}
