package media

import (
	"bufio"
	"io"
)

const (
	oggHeader    = 27 // bytes of a page, before its table of sizes
	oggFirstPage = 0x02
)

// An oggLink reads one link of a chain. A station starts a new one for each song, with its own title and maybe another codec or rate.
type oggLink struct {
	chain   *bufio.Reader
	left    int  // of the page
	begun   bool // a page has come that is not a stream's first
	another bool // link follows
}

func (l *oggLink) Read(p []byte) (int, error) {
	if l.left == 0 {
		if err := l.nextPage(); err != nil {
			return 0, err
		}
	}
	n, err := l.chain.Read(p[:min(len(p), l.left)])
	l.left -= n
	return n, err
}

func (l *oggLink) nextPage() error {
	header, err := l.chain.Peek(oggHeader)
	if err != nil {
		return err
	}
	if string(header[:4]) != "OggS" { // damage, which the decoder gets over
		l.left = 1
		return nil
	}
	first := header[5]&oggFirstPage != 0
	if first && l.begun {
		l.another = true
		return io.EOF
	}
	l.begun = !first
	header, err = l.chain.Peek(oggHeader + int(header[oggHeader-1]))
	if err != nil {
		return err
	}
	l.left = len(header)
	for _, size := range header[oggHeader:] {
		l.left += int(size)
	}
	return nil
}
