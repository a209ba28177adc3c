package hub

import (
	"crypto/ed25519"

	"comstar/internal/config"
	"comstar/internal/mirror"
)

func (h *hub) openMirror() {
	h.mirror = &mirror.Mirror{Hub: h.store.key.Public().(ed25519.PublicKey), Terminals: h.fleet, Call: h.router.Call, Log: h.Log}
}

func (h *hub) applyMQTT(c *config.Hub) {
	h.mirror.Apply(mirror.Settings{Broker: c.MQTT.Config, Prefix: c.MQTT.DiscoveryPrefix})
}
