package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"comstar/internal/hub/fetch"
	"comstar/internal/platform/wakeup"
)

const maxResumes = 4 // in a row, with no byte gained

// A download is a body that goes on where it broke off, as one does that a pause has left unread for long.
type download struct {
	ctx   context.Context
	fetch *fetch.Client
	first *fetch.Response

	body    io.ReadCloser
	read    int64
	resumes int
}

func (d *download) Read(p []byte) (int, error) {
	for {
		n, err := d.body.Read(p)
		d.read += int64(n)
		switch {
		case n > 0:
			d.resumes = 0
			return n, nil // any error comes again
		case err == nil || errors.Is(err, io.EOF) && d.read >= d.first.Length || !d.resume():
			return 0, err
		}
	}
}

// resume reports whether the server has given the rest of the same file.
func (d *download) resume() bool {
	if d.first.Length < 0 || isRadio(d.first) {
		return false
	}
	header := http.Header{"Range": {fmt.Sprintf("bytes=%d-", d.read)}}
	tag := d.first.Header.Get("Etag")
	if strings.HasPrefix(tag, "W/") { // a weak one never matches
		tag = ""
	}
	if version := cmp.Or(tag, d.first.Header.Get("Last-Modified")); version != "" {
		header.Set("If-Range", version)
	}
	for d.resumes < maxResumes && wakeup.Sleep(d.ctx, time.Duration(d.resumes)*time.Second) {
		d.resumes++
		rest, err := d.fetch.Open(d.ctx, fetch.Request{URL: d.first.URL.String(), Header: header})
		if err != nil {
			continue
		}
		if !strings.HasPrefix(rest.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.read)) {
			rest.Body.Close()
			return false
		}
		d.body.Close()
		d.body = rest.Body
		return true
	}
	return false
}

func (d *download) Close() error { return d.body.Close() }
