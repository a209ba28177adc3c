package main

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// serveSite serves the photo, the tune and the feeder on loopback, and returns its HOST:PORT.
func serveSite() (address string, stop func(), _ error) {
	var photo bytes.Buffer
	if err := jpeg.Encode(&photo, sunset(), &jpeg.Options{Quality: 92}); err != nil {
		return "", nil, fmt.Errorf("make the photo: %w", err)
	}
	routes := http.NewServeMux()
	routes.Handle("/photo.jpg", file(photo.Bytes()))
	routes.Handle("/tune.wav", file(wav(tune())))
	routes.HandleFunc("/", feeder)
	listener, err := net.Listen("tcp", freePort)
	if err != nil {
		return "", nil, fmt.Errorf("serve the demo's web site: %w", err)
	}
	server := &http.Server{ReadHeaderTimeout: 5 * time.Second, Handler: routes}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	return listener.Addr().String(), func() {
		_ = server.Close()
		serving.Wait()
	}, nil
}

func file(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(content))
	}
}

// feeder simulates a device that takes each order and then hangs up, which leaves its outcome unknown.
func feeder(_ http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		_, _ = io.Copy(io.Discard, r.Body)
		panic(http.ErrAbortHandler)
	}
}
