package camera

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/wait"
)

// rtspCamera is a stand-in that streams H.264 over TCP, ten pictures a second,
// to the user u with the password hunter'2/. The path /frozen repeats one picture.
func rtspCamera(t *testing.T) (address string) {
	video, err := exec.Command("ffmpeg", strings.Fields(
		"-v error -f lavfi -i testsrc=s=64x48:r=10:d=2 -pix_fmt yuv420p -c:v libx264 -preset ultrafast -threads 1 -g 10 -x264-params aud=1 -f h264 -")...).Output()
	if err != nil {
		t.Fatalf("run ffmpeg: %v; `make test` installs it", err)
	}
	pictures := bytes.Split(video, []byte("\x00\x00\x00\x01\x09"))[1:]
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var conns sync.WaitGroup
	t.Cleanup(func() { _ = listener.Close(); conns.Wait() })
	conns.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conns.Go(func() { serveRTSP(conn, pictures) })
		}
	})
	return listener.Addr().String()
}

func serveRTSP(conn net.Conn, pictures [][]byte) {
	defer conn.Close()
	const sdp = "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
	for r := textproto.NewReader(bufio.NewReader(conn)); ; {
		line, _ := r.ReadLine()
		header, err := r.ReadMIMEHeader()
		if err != nil {
			return
		}
		status, rest := "200 OK", "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n"
		if header.Get("Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("u:hunter'2/")) {
			status, rest = "401 Unauthorized", "WWW-Authenticate: Basic realm=\"camera\"\r\n\r\n"
		} else if strings.HasPrefix(line, "DESCRIBE") {
			rest = fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(sdp), sdp)
		}
		_, _ = fmt.Fprintf(conn, "RTSP/1.0 %s\r\nCSeq: %s\r\n%s", status, header.Get("CSeq"), rest)
		if strings.Contains(line, "/frozen") {
			pictures = pictures[:1]
		}
		if strings.HasPrefix(line, "PLAY") {
			break
		}
	}
	for n, sequence := 5, uint16(0); ; n++ { // as a viewer joins: between two key frames
		for _, unit := range bytes.Split(pictures[n%len(pictures)], []byte{0, 0, 1})[1:] {
			unit, sequence = bytes.TrimRight(unit, "\x00"), sequence+1
			packet, _ := binary.Append(nil, binary.BigEndian, struct {
				Channel, Length, Kind, Sequence uint16
				Time, Source                    uint32
			}{'$' << 8, uint16(12 + len(unit)), 0x8000 | 96, sequence, uint32(n * 9000), 1})
			if _, err := conn.Write(append(packet, unit...)); err != nil {
				return
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// whenStarted repeats the question while a busy machine is still starting the program.
func whenStarted(t *testing.T, c *Camera) (err error) {
	wait.For(t, "the program to start", func() bool {
		_, err = c.Frame(t.Context())
		return !errors.Is(err, errSilent)
	})
	return err
}

func TestRTSPThroughFFmpeg(t *testing.T) {
	t.Parallel()
	address := rtspCamera(t)
	live := open(t, "rtsp://u:hunter'2%2F@"+address+"/live?it's=1")
	if err := whenStarted(t, live); err != nil {
		t.Fatal(err)
	}
	var commands []byte
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for pid := range strings.FieldsSeq(string(children)) {
			command, _ := os.ReadFile("/proc/" + pid + "/cmdline")
			commands = append(commands, command...)
		}
	}
	if !bytes.Contains(commands, []byte("ffmpeg")) || bytes.Contains(commands, []byte("hunter")) {
		t.Errorf("want ffmpeg with no password among %q", commands)
	}
	live.Close()
	for url, want := range map[string]string{"u:hunter'2%2F@" + address + "/frozen": "frozen:", "u:hunter3@" + address + "/live?key=hunter4": "401"} {
		c := open(t, "rtsp://"+url)
		if err := whenStarted(t, c); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v, want %q and no password", err, want)
		}
		c.Close()
	}
}

func TestRpicamAgainstAScript(t *testing.T) {
	dir, path := t.TempDir(), os.Getenv("PATH")
	c := open(t, "rpicam")
	t.Setenv("PATH", dir)
	mustFail(t, c, "rpicam-vid is installed")
	for name, data := range map[string][]byte{
		"rpicam-vid":       []byte("#!/bin/sh\nwhile cat \"$0.mjpeg\"; do sleep 0.2; done\n"),
		"rpicam-vid.mjpeg": append(cameratest.Picture(1), cameratest.Picture(2)...),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":"+path)
	if err := whenStarted(t, c); err != nil {
		t.Error(err)
	}
}
