package camera

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/cameratest"
)

func open(t *testing.T, source string) *Camera {
	t.Helper()
	c, err := Open(source, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func mustFrame(t *testing.T, c *Camera) Frame {
	t.Helper()
	frame, err := c.Frame(t.Context())
	if err != nil {
		t.Error(err)
	}
	return frame
}

func mustFail(t *testing.T, c *Camera, want string) {
	t.Helper()
	if _, err := c.Frame(t.Context()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
		t.Errorf("got %v, want %q and no password", err, want)
	}
}

func TestDeadCamerasFailAtTheFirstQuestionAndRecover(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup
	for _, start := range []func(testing.TB) *cameratest.Server{cameratest.Snapshot, cameratest.MJPEG} {
		for state, want := range map[cameratest.State]string{
			cameratest.Frozen: "frozen", cameratest.Empty: "empty", cameratest.Offline: "offline", cameratest.Hung: "no picture",
		} {
			server := start(t)
			server.Set(state)
			c := open(t, strings.Replace(server.URL, "//", "//u:hunter2@", 1)+"?key=hunter2")
			all.Go(func() {
				if mustFail(t, c, want); !c.LastGood().IsZero() {
					t.Errorf("%s counts as good", want)
				}
				server.Set(cameratest.Live)
				if first, second := mustFrame(t, c), mustFrame(t, c); bytes.Equal(first.JPEG, second.JPEG) || !c.LastGood().Equal(second.Taken) {
					t.Errorf("after %s, the picture or its time stands still", want)
				}
			})
		}
	}
	all.Wait()
}

func TestHTTPMistakes(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "hunter2":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/huge":
			_, _ = w.Write(append([]byte{0xFF, startOfImage}, make([]byte, 2*maxBytes)...))
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop?key=hunter2", http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	}))
	base := strings.Replace(server.URL, "//", "//u:hunter2@", 1)
	mustFail(t, open(t, server.URL), "password")
	for path, want := range map[string]string{"/huge": "4 MiB", "/loop": "redirects", "/other": "404"} {
		mustFail(t, open(t, base+path), want)
	}
	server.Close()
	mustFail(t, open(t, base+"/?key=hunter2"), "refused")
}

func TestCheck(t *testing.T) {
	for source, valid := range map[string]bool{
		"rpicam": true, "/dev/video0": true, "/dev/v4l/by-id/usb-x": true, "RTSP://u:hunter%2F2@cam/1": true, "https://cam/a.jpg?b=c": true,
		"": false, "/dev/video0/../null": false, "file:///a.jpg": false, "http://": false, "cam.local/a.jpg": false,
		"rtsp://u:12/hunter@cam/": false, "rtsp://u:hunter%@cam/": false, "rtsp://cam/?a\nfile hunter": false,
	} {
		if err := Check(source); (err == nil) != valid || err != nil && strings.Contains(err.Error(), "hunter") {
			t.Errorf("Check(%q) = %v", source, err)
		}
	}
}

// polled is a camera that shows whatever show returns, whenever someone waits.
func polled(t *testing.T, show func() []byte) *Camera {
	c := open(t, "rpicam")
	c.source.run = func(f *feed) error {
		for ; f.wanted(); time.Sleep(snapshotGap) {
			_ = readStream(f, bytes.NewReader(show()))
		}
		return errClosed
	}
	return c
}

func TestASlowCameraWorksUntilItFreezes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		c := polled(t, func() []byte {
			comment := time.Now().AppendFormat([]byte{0xFF, startOfImage, 0xFF, 0xFE, 0, 14}, "15:04:05.000")
			return append(comment, cameratest.Picture(int(min(time.Since(began), 20*time.Second) / (2 * time.Second)))[2:]...)
		})
		for _, pause := range []time.Duration{0, 0, 0, 1, 1, 1, 4, 0, 6, 0} {
			time.Sleep(pause * time.Second)
			if age := time.Since(mustFrame(t, c).Taken); age > maxAge {
				t.Errorf("a frame is %v old", age)
			}
		}
		time.Sleep(time.Until(began.Add(23 * time.Second)))
		mustFail(t, c, "frozen")
		time.Sleep(idleAfter)
		if synctest.Wait(); c.feed.ctx.Err() == nil {
			t.Error("the camera stays on unused")
		}
		c.Close()
		if _, err := c.Frame(t.Context()); !errors.Is(err, errClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}

func TestAPictureThatDoesNotDecodeIsNoFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n int
		mustFail(t, polled(t, func() []byte {
			n++
			return bytes.Replace(cameratest.Picture(n), []byte("\x00\x30\x00\x40"), []byte("\x02\x00\x02\x00"), 1)
		}), "does not decode")
	})
}
