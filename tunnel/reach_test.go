package tunnel

import (
	"context"
	"crypto/ed25519"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestFindJoinsInOnlyBeyondLoopback(t *testing.T) {
	for stored, want := range map[string]bool{"127.0.0.1:1": false, "localhost:1": false, "[::1]:1": false, "hub.example:1": true} {
		synctest.Test(t, func(t *testing.T) {
			const lead = "lead.example:1"
			var followed atomic.Bool
			hub, key, _ := ed25519.GenerateKey(nil)
			client := &Client{
				Key:  key,
				Find: func(context.Context, ed25519.PublicKey) []string { return []string{lead} },
				Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
					if address == lead && ctx.Err() == nil {
						followed.Store(true)
					}
					<-ctx.Done()
					return nil, ctx.Err()
				},
			}
			_, err := client.Connect(t.Context(), Pairing{Hub: hub, Addresses: []string{stored}})
			if followed.Load() != want || err == nil || strings.Contains(err.Error(), lead) {
				t.Errorf("with %s silent, the lead was followed: %t; the error is %v", stored, followed.Load(), err)
			}
		})
	}
}
