package camera

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/wakeup"
)

// snapshotGap is the least time between two requests for a snapshot.
const snapshotGap = 100 * time.Millisecond

// readHTTP follows a stream, or fetches snapshots for as long as someone waits for one.
func readHTTP(f *feed, u *url.URL) error {
	transport := &http.Transport{MaxResponseHeaderBytes: 64 << 10}
	defer transport.CloseIdleConnections()
	client := &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Hostname() != u.Hostname() || len(via) > 3 || u.Scheme == "https" && next.URL.Scheme != "https" {
			return errors.New("it redirects elsewhere; give the final URL")
		}
		return nil
	}}
	for f.wanted() {
		if err := fetch(f, client, u); err != nil {
			return err
		}
		wakeup.Sleep(f.ctx, snapshotGap)
	}
	return errClosed
}

func fetch(f *feed, client *http.Client, u *url.URL) error {
	request := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{"Cache-Control": {"no-cache"}}}
	response, err := client.Do(request.WithContext(f.ctx))
	if err != nil {
		return fmt.Errorf("%w; check its URL, and that it is on", errors.Unwrap(err)) // the wrapper quotes the URL
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("it answered HTTP %d; check the user and password, and that it allows Basic authentication", status)
	case status != http.StatusOK:
		return fmt.Errorf("it answered HTTP %d; check the URL's path and the camera's name", status)
	case strings.EqualFold(response.Header.Get("X-Frigate-Offline"), "true"):
		return errors.New("it is offline, according to Frigate; check the camera there")
	case strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "multipart/"):
		return fmt.Errorf("its stream broke off: %w", readStream(f, response.Body))
	}
	p, err := readPicture(bufio.NewReader(response.Body))
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return hint.New("its answer is empty or not a whole JPEG",
			"check that the camera is on, and that the URL is of a snapshot or an MJPEG stream")
	} else if err != nil {
		return err
	}
	f.put(p)
	return nil
}
