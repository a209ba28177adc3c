package tunnel

import (
	"bufio"
	"bytes"
	"net"
	"net/http"
	"sync"
)

// buffers are shared by all links, so that an idle one holds none.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func newBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

func release(b *bytes.Buffer) {
	if b.Cap() <= 2*maxFrame {
		b.Reset()
		buffers.Put(b)
	}
}

// thrifty gives a WebSocket small buffers, in place of the 8 KiB of net/http's that it would keep for the life of the link.
// That costs no system calls: TLS holds a whole record for reading, and the socket gathers what is written.
type thrifty struct{ http.ResponseWriter }

func (t thrifty) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, large, err := http.NewResponseController(t.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	early := large.Reader.Buffered()
	reader := bufio.NewReaderSize(large, max(early, 64))
	_, _ = reader.Peek(early) // the WebSocket takes over what is buffered, and then reads conn
	return conn, bufio.NewReadWriter(reader, bufio.NewWriterSize(conn, 512)), nil
}
