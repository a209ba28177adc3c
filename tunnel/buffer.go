package tunnel

import (
	"bytes"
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
