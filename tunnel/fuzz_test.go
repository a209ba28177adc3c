package tunnel

import (
	"context"
	"crypto/ed25519"
	"encoding/binary"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"comstar/internal/dev/must"
)

// stillServes requires that the hub links with another terminal, and carries its bytes.
func (r *rig) stillServes() {
	hub, _ := r.connect(r.client())
	exchange(r.t, hub, 10, 10)
}

func FuzzHandshake(f *testing.F) {
	f.Add([]byte("POST /pair HTTP/1.1\r\nHost: hub\r\nComstar-Protocol: 1\r\nComstar-Ticket: 00ff\r\n\r\n"))
	f.Add([]byte("GET /link HTTP/1.1\r\nHost: hub\r\nComstar-Protocol: 2,1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n\x82\x80abcd"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		simulate(t, func(t *testing.T, r *rig) {
			conn := must.Get(r.client().reach(t.Context(), r.key.Public().(ed25519.PublicKey), r.pairing.Addresses))
			defer conn.NetConn().Close()
			began := time.Now()
			_ = conn.SetDeadline(began.Add(time.Minute))
			_, _ = conn.Write(sent)
			if _, _ = io.Copy(io.Discard, conn); time.Since(began) >= time.Minute {
				t.Error("the hub kept a silent connection")
			}
			synctest.Wait() // for the link that this may have made
			for len(r.links) > 0 {
				<-r.links
			}
			r.stillServes()
		})
	})
}

// frame is a message with one yamux data frame, for a stream that does not exist.
func frame(size int) []byte {
	header := binary.BigEndian.AppendUint32(make([]byte, ackSize+frameHeader-4), uint32(size))
	return append(header, make([]byte, size)...)
}

// inject sends a message behind yamux's back, and returns the hub's end of the link a second later.
func (r *rig) inject(message []byte) *Link {
	hub, terminal := r.connect(r.client())
	_ = terminal.wire.ws.Write(context.Background(), websocket.MessageBinary, message)
	time.Sleep(time.Second)
	return hub
}

func FuzzWire(f *testing.F) {
	f.Add(frame(3))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\x00\x01\x00\x01\x00\x00\x00\x01\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, message []byte) {
		simulate(t, func(_ *testing.T, r *rig) {
			r.inject(message)
			r.stillServes()
		})
	})
}

func TestAFrameAtAndOverItsLimit(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for _, size := range []int{maxFrame, maxFrame + 1} {
			if err := context.Cause(r.inject(frame(size)).Context()); (err != nil) != (size > maxFrame) {
				t.Errorf("%d bytes: %v", size, err)
			}
		}
	})
}
