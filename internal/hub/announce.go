package hub

import (
	"context"
	"crypto/ed25519"
	"net"

	"comstar/internal/discovery/announce"
)

// announce answers terminals that look for the hub by mDNS, until ctx ends.
func (h *hub) announce(ctx context.Context) {
	bound := h.listeners.tunnel.Addr().(*net.TCPAddr)
	if bound.IP.IsLoopback() {
		return
	}
	if err := announce.Serve(ctx, h.store.key.Public().(ed25519.PublicKey), bound); err != nil && ctx.Err() == nil {
		h.Log.Warn("terminals will not find the hub if its address changes; give it a fixed one", "why", err)
	}
}
