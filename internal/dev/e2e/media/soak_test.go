//go:build memory

package media

import (
	"bytes"
	"flag"
	"image"
	"image/jpeg"
	"log"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/mediatest"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
)

var duration = flag.Duration("duration", time.Hour, "of the soak")

const (
	soakLimit, soakGrowth = 48, 1 // MiB
	songSeconds           = 30
	sampleEvery           = 2 * time.Second
	photoEvery            = 30 // samples
)

// TestSoak plays radio that the microphone hears, and each minute shows a 12 MP photo anew and listens.
func TestSoak(t *testing.T) {
	var titles []string
	for song := range 2 * int(duration.Seconds()) / songSeconds {
		titles = append(titles, "Song "+strconv.Itoa(song))
	}
	song := mediatest.Tone(t, "song.mp3", music, songSeconds, "-write_xing", "0", "-id3v2_version", "0")
	server := mediatest.Serve(t, map[string]http.HandlerFunc{
		"/radio": mediatest.Shoutcast(song, titles...), "/photo": mediatest.File("image/jpeg", photo(t)),
	})
	dir := rig.Files(t, map[string]string{"agent.yaml": `fetch: {allow: ["` + strings.TrimPrefix(server, "http://") + `"]}`})
	pulse, hub := pulsetest.Start(t), rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))
	pulse.Echo(t)
	terminal := hub.AddTerminal("kitchen", rig.FullScreen(), rig.Env(pulse.Env()...), rig.Flags("--audio", "pulse", "--mic", "mic"))
	client := hub.Connect("/mcp", hub.Token("resident"))
	client.Call("media_play", rig.Args{"url": server + "/radio"}).OK()

	var sizes []float64
	for began := time.Now(); time.Since(began) < *duration; {
		client.Call("show", rig.Args{"image": server + "/photo", "seconds": 3600}).OK()
		listened := client.Go("listen", rig.Args{"timeout_ms": 4000})
		for range photoEvery {
			sizes = append(sizes, terminal.Usage().MiB)
			time.Sleep(sampleEvery)
		}
		listened().OK()
		if status := client.Call("media_status", nil).OK(); !status.Has(`{"state":"playing"}`) {
			t.Fatalf("the radio has stopped: %s", status.Body)
		}
		log.Printf("%v: %.1f MiB", time.Since(began).Round(time.Minute), median(sizes[len(sizes)-photoEvery:]))
	}
	sixth := len(sizes) / 6
	early, late, peak := median(sizes[sixth:2*sixth]), median(sizes[5*sixth:]), slices.Max(sizes)
	log.Printf("%.1f MiB in the second sixth, %.1f MiB in the last, and %.1f MiB at most", early, late, peak)
	if peak > soakLimit || late > early+soakGrowth {
		t.Errorf("the bridge may reach %d MiB, and grow by %d", soakLimit, soakGrowth)
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func photo(t *testing.T) []byte {
	picture := image.NewYCbCr(image.Rect(0, 0, 4000, 3000), image.YCbCrSubsampleRatio420)
	for i := range picture.Y {
		picture.Y[i] = byte(i * i >> 16)
	}
	var file bytes.Buffer
	if err := jpeg.Encode(&file, picture, nil); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}
