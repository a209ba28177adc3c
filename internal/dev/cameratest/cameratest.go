// Package cameratest has stand-ins for network cameras, on loopback. Start at [Snapshot] or [MJPEG].
package cameratest

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

// A State is how a stand-in behaves.
type State int32

// The states. A stand-in starts Live.
const (
	Live    State = iota // every picture differs from the last
	Frozen               // the same picture, for ever
	Empty                // 200 with no body, as go2rtc answers for a dead camera
	Offline              // 200 with an old picture and X-Frigate-Offline
	Hung                 // nothing, until the state changes
)

// A Server is a stand-in camera. It ends with the test.
type Server struct {
	URL string

	state                  atomic.Int32
	shown, requests, users atomic.Int64
}

// Snapshot starts a camera that answers each request with one picture.
func Snapshot(t testing.TB) *Server { return start(t, false) }

// MJPEG starts a camera that streams twenty pictures a second.
func MJPEG(t testing.TB) *Server { return start(t, true) }

// Set changes the behaviour, of open streams too.
func (s *Server) Set(state State) { s.state.Store(int32(state)) }

// Requests counts the requests so far.
func (s *Server) Requests() int { return int(s.requests.Load()) }

// Watched reports whether a request is open.
func (s *Server) Watched() bool { return s.users.Load() > 0 }

// Picture is a 64×48 JPEG, which differs for every n.
func Picture(n int) []byte {
	picture := image.NewYCbCr(image.Rect(0, 0, 64, 48), image.YCbCrSubsampleRatio420)
	for i := range picture.Y {
		picture.Y[i] = 255 * byte(n>>(i/64/8*8+i%64/8)&1) // a block for each bit
	}
	var encoded bytes.Buffer
	_ = jpeg.Encode(&encoded, picture, nil)
	return encoded.Bytes()
}

func start(t testing.TB, stream bool) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		s.users.Add(1)
		defer s.users.Add(-1)
		for s.send(w, stream) {
			select {
			case <-time.After(50 * time.Millisecond):
			case <-r.Context().Done():
				return
			case <-t.Context().Done():
				return
			}
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/camera"
	return s
}

// send reports whether the answer goes on.
func (s *Server) send(w http.ResponseWriter, stream bool) bool {
	switch State(s.state.Load()) {
	case Live:
		s.shown.Add(1)
	case Frozen:
	case Offline:
		w.Header().Set("X-Frigate-Offline", "true")
	case Empty:
		return false
	case Hung:
		return true
	}
	picture := Picture(int(s.shown.Load()))
	if !stream {
		w.Header().Set("Content-Type", "image/jpeg")
		_, _ = w.Write(picture)
		return false
	}
	w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=frame")
	_, _ = fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n", len(picture), picture)
	return http.NewResponseController(w).Flush() == nil
}
