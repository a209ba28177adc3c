package tunnel

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
)

func TestHandshakeHeadersAtAndOverTheirSize(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const start, end = "GET /none HTTP/1.1\r\nHost: hub\r\nPadding: ", "\r\n\r\n"
		for size, want := range map[int]int{4 << 10: http.StatusNotFound, 4<<10 + 2: http.StatusRequestHeaderFieldsTooLarge} {
			conn := must.Get(r.client().reach(t.Context(), r.pairing.Hub, r.pairing.Addresses))
			must.Get(io.WriteString(conn, start+strings.Repeat("x", size-len(start+end))+end))
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			if err != nil {
				t.Fatal(err)
			}
			if response.StatusCode != want {
				t.Errorf("%d bytes: %s, want %d", size, response.Status, want)
			}
			_ = response.Body.Close()
			_ = conn.Close()
		}
		time.Sleep(stepTimeout)
	})
}

// No true ticket is this long, so one at the limit gets only as far as its checksum.
func TestTicketTextAtAndOverItsLength(t *testing.T) {
	for length, want := range map[int]string{8192: "mistyped", 8193: "not a ticket"} {
		if _, err := ParseTicket("comstar1-" + strings.Repeat("a", length)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d characters: %v", length, err)
		}
	}
}

func TestTheLongestTicketIsRead(t *testing.T) {
	ticket := Ticket{Hub: make([]byte, 32)}
	for range 16 {
		ticket.Addresses = append(ticket.Addresses, strings.Repeat("h", 253)+":65535")
	}
	if read, err := ParseTicket(must.Get(ticket.Encode())); err != nil || len(read.Addresses) != 16 {
		t.Errorf("%d addresses: %v", len(read.Addresses), err)
	}
}

func TestUnsentDataAtAndOverItsLimit(t *testing.T) {
	near, far := net.Pipe()
	defer far.Close()
	defer near.Close()
	w := &wire{raw: &socket{Conn: near}, credit: newCredit()}
	w.out.queue, w.out.sending = bytes.NewBuffer(make([]byte, 8<<20, 8<<20+1)), true
	w.ctx, w.cancel = context.WithCancelCause(t.Context())
	for over := range 2 {
		if _, err := w.Write([]byte{0}); (err != nil) != (over == 1) || (w.ctx.Err() != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}
