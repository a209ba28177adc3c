package picture

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

// A hall is the only room with a terminal.
type hall struct {
	Rooms
	mu     sync.Mutex
	screen terminal.Screen
	slides []string
}

func (h *hall) Keys() []string { return []string{"hall"} }

func (h *hall) Link(string) terminal.Link {
	return func(_ context.Context, _ string, request, response any) error {
		h.mu.Lock()
		defer h.mu.Unlock()
		if slide, ok := request.(terminal.Slide); ok {
			photo, _ := base64.StdEncoding.DecodeString(slide.Image)
			h.slides, h.screen.Slide = append(h.slides, string(photo)), len(photo) > 0
			return nil
		}
		return response.(interface{ UnmarshalJSON([]byte) error }).
			UnmarshalJSON(fmt.Appendf(nil, `{"screen":{"idle":%t,"slide":%t}}`, h.screen.Idle, h.screen.Slide))
	}
}

// during returns the slides that come in a time, with the screen in this state.
func (h *hall) during(period time.Duration, screen terminal.Screen) []string {
	h.mu.Lock()
	h.screen, h.slides = screen, nil
	h.mu.Unlock()
	time.Sleep(period)
	synctest.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Sorted(slices.Values(h.slides))
}

func unlessBad(_ context.Context, file io.Reader, _ Target) ([]byte, error) {
	content, err := io.ReadAll(file)
	if string(content) == "bad.jpg" {
		return nil, errors.New("it is damaged")
	}
	return content, err
}

func TestASlideshowThroughAnAfternoon(t *testing.T) {
	folder := t.TempDir()
	add := func(names ...string) {
		for _, name := range names {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(name), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		room, idle := &hall{}, terminal.Screen{Idle: true, Slide: true}
		show := &Slideshow{Rooms: room, Scale: unlessBad, Log: slog.New(slog.NewTextHandler(&log, nil))}
		show.Apply(Config{Folder: folder, Seconds: 60})
		go show.Run(t.Context())
		want := func(step string, got []string, slides ...string) {
			t.Helper()
			if !slices.Equal(got, slides) {
				t.Errorf("%s: got %q, want %q", step, got, slides)
			}
		}
		doctor := func() health.Finding { return show.Checks()[0].Run(t.Context())[0] }
		want("an empty folder", room.during(time.Minute, idle))
		if found := doctor(); !strings.Contains(fmt.Sprint(found), "no photos") {
			t.Error(found)
		}
		add("a.jpg", "b.PNG", "c.heic", "bad.jpg", "notes.txt")
		want("three minutes", room.during(3*time.Minute, idle), "a.jpg", "b.PNG", "c.heic")
		want("busy", room.during(time.Hour, terminal.Screen{}))
		add("d.jpg")
		if got := room.during(time.Hour, idle); len(got) != 60 || !slices.Contains(got, "d.jpg") {
			t.Errorf("an hour gave %q", got)
		}
		if found := doctor(); found.State != health.Warning || !strings.Contains(fmt.Sprint(found), "bad.jpg") {
			t.Error(found)
		}
		room.during(10*time.Second, idle)
		if got := room.during(pollTime, terminal.Screen{Idle: true}); len(got) != 1 {
			t.Errorf("a restarted terminal got %q", got)
		}
		show.Apply(Config{Folder: folder, Seconds: 60, Rooms: []string{"attic"}})
		want("no longer listed", room.during(time.Hour, idle), "")
		if found := doctor(); !strings.Contains(fmt.Sprint(found), "attic") || strings.Count(log.String(), "\n") != 2 {
			t.Error(found, log.String())
		}
	})
}

func TestAShuffleShowsEachOnceAndNoneTwiceRunning(t *testing.T) {
	for _, names := range [][]string{{"a", "b"}, strings.Fields("a b c d e f g")} {
		var order shuffle
		var all []string
		for range 50 {
			var round []string
			for range names {
				round = append(round, order.next(names))
			}
			if all = append(all, round...); !slices.Equal(slices.Sorted(slices.Values(round)), names) {
				t.Fatalf("a round is %v", round)
			}
		}
		if len(slices.Compact(all)) != 50*len(names) {
			t.Error("one came twice running")
		}
	}
}

func TestAnAlbumLeavesOutWhatSystemsAdd(t *testing.T) {
	files := fstest.MapFS{}
	for name := range strings.FieldsSeq("#1.JPG 2026/a.jpeg ._a.jpg .trash/a.jpg @eaDir/a.jpg #recycle/a.jpg $RECYCLE.BIN/a.jpg a.mov") {
		files[name] = &fstest.MapFile{}
	}
	if got := readAlbum(t.Context(), "photos", files); !slices.Equal(got.names, []string{"#1.JPG", "2026/a.jpeg"}) {
		t.Errorf("%+v", got)
	}
	for count, cut := range map[int]bool{maxEntries: false, maxEntries + 1: true} {
		if got := readAlbum(t.Context(), "photos", repeated{files, count}); len(got.names) != maxEntries || got.cut != cut {
			t.Errorf("%d files give %d", count, len(got.names))
		}
	}
}

// repeated lists a folder's first file many times.
type repeated struct {
	fs.FS
	count int
}

func (r repeated) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(r.FS, name)
	return slices.Repeat(entries[:1], r.count), err
}

func TestTheSlideshowSection(t *testing.T) {
	for text, want := range map[string]string{
		"{folder: ., Rooms: Living Room}": "60 [living_room] []", "{folder: ., seconds: 5}": "5 []", "{folder: ., seconds: 86400}": "86400 []",
		"{folder: ., seconds: 4}": "takes 5 to 86400", "{folder: ., seconds: 86401}": "takes 5 to 86400", "": "needs a folder",
		"{folder: ., rooms: []}": "rooms is empty", "{folder: nowhere}": "nowhere is not a folder",
	} {
		var report yamlfile.Report
		var file struct {
			At        yamlfile.At
			Slideshow Config `yaml:"slideshow"`
		}
		report.Decode("agent.yaml", []byte("slideshow: "+text), &file)
		file.Slideshow.Check(file.At)
		if got := fmt.Sprint(file.Slideshow.Seconds, file.Slideshow.Rooms, report.Errors, report.Warnings); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
