// Package mediatest makes sound files with ffmpeg, and serves them as web servers and radio stations do.
package mediatest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// Tone is a file of the kind that its name implies. Options go to ffmpeg's encoder.
func Tone(t testing.TB, name string, hertz int, seconds float64, options ...string) []byte {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	input := []string{"-v", "error", "-f", "lavfi", "-i", fmt.Sprintf("sine=%d:duration=%g,volume=4", hertz, seconds)}
	if output, err := exec.CommandContext(t.Context(), "ffmpeg", slices.Concat(input, options, []string{file})...).CombinedOutput(); err != nil {
		t.Fatalf("make %s: %v: %s", name, err, output)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Serve returns the URL of a server on loopback, which has these handlers by path.
func Serve(t testing.TB, paths map[string]http.HandlerFunc) string {
	mux := http.NewServeMux()
	for path, handler := range paths {
		mux.Handle(path, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// File serves data, and ranges of it.
func File(contentType string, data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(data))
	}
}

// Shoutcast answers as SHOUTcast 1 does, and sends the MP3 once for each title, with that title. Then it hangs up.
func Shoutcast(mp3 []byte, titles ...string) http.HandlerFunc {
	const interval = 1000
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer conn.Close()
		_, _ = fmt.Fprintf(conn, "ICY 200 OK\r\nicy-name:Test FM\r\ncontent-type:audio/mpeg\r\nicy-metaint:%d\r\n\r\n", interval)
		sent := 0
		for sound := range slices.Chunk(bytes.Repeat(mp3, len(titles)), interval) {
			if _, err := conn.Write(sound); err != nil || len(sound) < interval {
				return
			}
			text := "StreamTitle='" + titles[sent/len(mp3)] + "';StreamUrl='';"
			block := make([]byte, 1+(len(text)+15)/16*16)
			block[0] = byte(len(block) / 16)
			copy(block[1:], text)
			_, _ = io.Copy(conn, bytes.NewReader(block))
			sent += interval
		}
	}
}
