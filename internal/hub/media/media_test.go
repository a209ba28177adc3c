package media

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"comstar/internal/dev/mediatest"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/fetch"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type paths = map[string]http.HandlerFunc

// A room stands in for a terminal that plays as fast as it is sent.
type room struct {
	t      *testing.T
	player *Player
	server string
	limit  float64 // seconds, after which it says that the track is over

	mu      sync.Mutex
	samples []int16
	titles  []string
	over    bool
	problem string
}

func newRoom(t *testing.T, served paths) *room {
	r := &room{t: t, server: mediatest.Serve(t, served), limit: 60}
	client := &fetch.Client{}
	client.Apply(fetch.Config{Allow: []string{strings.TrimPrefix(r.server, "http://")}})
	r.player = &Player{
		Fetch: client, Link: func(string) terminal.Link { return r.take }, Log: slog.New(slog.DiscardHandler),
		Config: func() *Config {
			return &Config{Stations: yamlfile.Entries[string]{{Key: "Radio 4", Value: r.server + "/radio"}}}
		},
		Private: func() []string { return nil },
	}
	t.Cleanup(r.player.Close)
	return r
}

func (r *room) take(_ context.Context, _ string, request, response any) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	piece, _ := request.(terminal.Piece)
	if piece.Offset != int64(len(r.samples)) {
		r.t.Errorf("a piece at %d follows %d samples", piece.Offset, len(r.samples))
	}
	samples := make([]int16, len(piece.PCM)/2)
	_, _ = binary.Decode(piece.PCM, binary.LittleEndian, samples)
	r.samples, r.titles = append(r.samples, samples...), slices.Compact(append(r.titles, piece.Title))
	r.over, r.problem = piece.Last || r.seconds() >= r.limit, piece.Problem
	if r.over && !piece.Last {
		return json.Unmarshal([]byte(`{"fault":{"message":"over"}}`), response)
	}
	return nil
}

func (r *room) seconds() float64 { return float64(len(r.samples)) / terminal.MediaRate }

func (r *room) call(in arguments) error {
	encoded, _ := json.Marshal(in)
	_, err := tool.Set{r.player.Tool()}.Call(r.t.Context(), tool.Call{Tool: "media_play", Arguments: encoded})
	return err
}

// hear plays a path to its end, by when the hub must have let go of it.
func (r *room) hear(path string) {
	r.t.Helper()
	if err := r.call(arguments{URL: r.server + path}); err != nil {
		r.t.Fatal(err)
	}
	wait.For(r.t, "the track to end", func() bool {
		r.player.mu.Lock()
		defer r.player.mu.Unlock()
		return len(r.player.tracks) == 0
	})
}

// pitchAt is that of the 100 ms from this second on.
func (r *room) pitchAt(second float64) string {
	from := int(second * terminal.MediaRate)
	return fmt.Sprint(pulsetest.Pitches(r.samples[from : from+terminal.MediaRate/10]))
}

// purity is how far, in dB, all else lies below a tone that has a whole number of periods in the samples.
func purity(samples []int16, hertz float64) float64 {
	var sine, cosine, energy float64
	for i, sample := range samples {
		s, c := math.Sincos(2 * math.Pi * hertz * float64(i) / terminal.MediaRate)
		sine, cosine, energy = sine+s*float64(sample), cosine+c*float64(sample), energy+float64(sample)*float64(sample)
	}
	tone := 2 * (sine*sine + cosine*cosine) / float64(len(samples))
	return 10 * math.Log10(tone/(energy-tone))
}

func TestEachFormatKeepsItsSoundLengthAndTitle(t *testing.T) {
	for name, c := range map[string]struct {
		options string
		purity  float64
	}{
		"stereo.mp3":  {"-ac 2", 40},
		"speech.mp3":  {"-ar 22050 -b:a 32k", 30},
		"vorbis.ogg":  {"-ac 2 -c:a libvorbis", 25},
		"a.opus":      {"-c:a libopus", 25},
		"studio.flac": {"-ac 2 -ar 96000 -sample_fmt s32", 70},
		"phone.wav":   {"-ar 8000", 70},
		"radio.aac":   {"-write_id3v2 1", 25},
		"podcast.m4a": {"-movflags +faststart", 25},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := append(strings.Fields(c.options), "-metadata", "title=Für Elise", "-metadata", "artist=Ludwig")
			r := newRoom(t, paths{"/a": mediatest.File("application/octet-stream", mediatest.Tone(t, name, 440, 1, options...))})
			r.hear("/a")
			if math.Abs(r.seconds()-1) > 0.06 || r.problem != "" || !slices.Equal(r.titles, []string{"Ludwig - Für Elise"}) {
				t.Fatalf("%.3f s of %q, and the problem %q", r.seconds(), r.titles, r.problem)
			}
			middle := r.samples[terminal.MediaRate/4:][:terminal.MediaRate/2]
			if got, peak := purity(middle, 440), pulsetest.Peak(middle); got < c.purity || peak < 0.3 || peak > 0.6 {
				t.Errorf("the tone is %.0f dB above the rest, and peaks at %.2f", got, peak)
			}
		})
	}
}

func TestWhatIsRefusedIsNamed(t *testing.T) {
	t.Parallel()
	text := func(contentType, body string) http.HandlerFunc { return mediatest.File(contentType, []byte(body)) }
	r := newRoom(t, paths{
		"/hls":     text("application/vnd.apple.mpegurl", "#EXTM3U\n#EXT-X-VERSION:3\n#EXTINF:10,\na.ts\n"),
		"/webm":    mediatest.File("audio/mpeg", mediatest.Tone(t, "a.webm", 440, 0.1)),
		"/late":    mediatest.File("audio/mp4", mediatest.Tone(t, "a.m4a", 440, 4, "-c:a", "alac", "-ac", "2", "-ar", "96000")),
		"/page":    text("audio/mpeg", "\n<!DOCTYPE html><title>Log in</title>"),
		"/empty":   text("audio/mpeg", ""),
		"/json":    text("application/json", "{}"),
		"/damaged": text("audio/flac", "fLaC\x06\xff\xff\xff"+strings.Repeat("\xff", 5000)),
		"/loop":    text("audio/x-mpegurl", "loop\n"),
		"/local":   text("audio/x-mpegurl", "#EXTM3U\nfile:///music/a.mp3\n"),
		"/large":   text("audio/x-mpegurl", strings.Repeat("#", maxPlaylist+1)),
		"/many":    text("audio/x-mpegurl", strings.Repeat("a\n", maxEntries+1)),
		"/other":   text("audio/x-mpegurl", mediatest.Serve(t, nil)+"/unlisted\n"),
	})
	for path, want := range map[string]string{
		"/hls": "HLS", "/webm": "WebM", "/late": "faststart", "/page": "web page", "/empty": "no sound", "/json": "application/json",
		"/damaged": "damaged", "/loop": "more than 2 deep", "/local": "no http", "/large": "256 KiB", "/many": "1000 entries",
		"/other": "fetch.allow", "/missing": "404",
	} {
		err := r.call(arguments{URL: r.server + path + "?token=sesame"})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: %v, want %q", path, err, want)
		}
	}
	for in, want := range map[arguments]string{
		{}: "either", {URL: r.server, Station: "a"}: "either", {URL: "jazz"}: "use station", {Station: "jazz"}: "the stations are Radio 4",
	} {
		if err := r.call(in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", in, err, want)
		}
	}
	if len(r.samples) > 0 {
		t.Error("the room was sent sound")
	}
}

func TestWithoutFFmpegTheErrorAndTheDoctorSayToInstallIt(t *testing.T) {
	r := newRoom(t, paths{"/radio": mediatest.File("audio/mpeg", []byte("sound"))})
	t.Setenv("PATH", t.TempDir())
	if err := r.call(arguments{Station: "radio four"}); err == nil || !strings.Contains(err.Error(), "apt install ffmpeg") {
		t.Error(err)
	}
	if found := r.player.Config().Checks()[0].Run(t.Context()); !strings.Contains(found[0].Fix, "apt install ffmpeg") {
		t.Error(found)
	}
}

func TestAPlaylistSkipsWhatIsDeadAndAChainChangesItsTitleAndCodec(t *testing.T) {
	t.Parallel()
	chain := slices.Concat(
		mediatest.Tone(t, "a.ogg", 440, 1, "-c:a", "libvorbis", "-ar", "22050", "-metadata", "title=One"),
		mediatest.Tone(t, "b.opus", 880, 1, "-ac", "2", "-metadata", "title=Two"))
	r := newRoom(t, paths{
		"/list":      mediatest.File("text/plain", []byte("\ufeff#EXTM3U\r\ndead.mp3\r\nchain\r\n#EXTINF:1,Three\r\nsub\\short\r\n")),
		"/chain":     mediatest.File("application/ogg", chain),
		"/sub/short": mediatest.File("audio/wav", mediatest.Tone(t, "c.wav", 220, 0.6)),
	})
	r.hear("/list")
	got := fmt.Sprintf("%.1f %s%s%s %q %s", r.seconds(), r.pitchAt(0.5), r.pitchAt(1.5), r.pitchAt(2.3), r.titles, r.problem)
	if want := `2.6 [440][880][220] ["One" "Two" "Three"] `; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRadioJoinedMidFrameGivesItsTitlesAndIsReconnected(t *testing.T) {
	t.Parallel()
	mp3 := mediatest.Tone(t, "a.mp3", 440, 2, "-write_xing", "0", "-id3v2_version", "0")
	var connections atomic.Int32
	r := newRoom(t, paths{
		"/list": mediatest.File("audio/x-scpls", []byte("[playlist]\nFile1=dead\nFile2=radio\n")),
		"/radio": func(w http.ResponseWriter, request *http.Request) {
			switch connections.Add(1) {
			case 1:
				mediatest.Shoutcast(mp3[77:], "Guns N' Roses - Don't Cry")(w, request)
			case 2:
				http.Error(w, "full", http.StatusServiceUnavailable)
			case 3:
				mediatest.Shoutcast(mp3, "Bj\xf6rk\r\n- J\xf3ga")(w, request)
			default:
				mediatest.Shoutcast(mp3, " - ")(w, request)
			}
		},
	})
	r.limit = 5
	r.hear("/list")
	if want := []string{"Guns N' Roses - Don't Cry", "Björk - Jóga", "Test FM"}; !slices.Equal(r.titles, want) {
		t.Errorf("the titles are %q", r.titles)
	}
	if got := purity(r.samples[terminal.MediaRate/2:][:terminal.MediaRate], 440); got < 40 {
		t.Errorf("the tone is only %.0f dB above the rest", got)
	}
}

func TestAFileThatBreaksOffGoesOnFromThereOrSaysSo(t *testing.T) {
	t.Parallel()
	wav := mediatest.Tone(t, "a.wav", 440, 2)
	half := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(wav)))
		_, _ = w.Write(wav[:len(wav)/2+1])
	}
	served := paths{"/plain": half, "/ranges": func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Range") == "" {
			half(w, request)
		} else {
			mediatest.File("audio/wav", wav)(w, request)
		}
	}}
	r := newRoom(t, served)
	if r.hear("/ranges"); r.seconds() != 2 || r.problem != "" || purity(r.samples[terminal.MediaRate/2:][:terminal.MediaRate], 440) < 70 {
		t.Errorf("%v s, and the problem %q", r.seconds(), r.problem)
	}
	r = newRoom(t, served)
	if r.hear("/plain"); math.Abs(r.seconds()-1) > 0.01 || !strings.Contains(r.problem, "hung up") {
		t.Errorf("%v s, and the problem %q", r.seconds(), r.problem)
	}
}

func TestAPieceIsSentAgainWhenTheLinkIsBack(t *testing.T) {
	t.Parallel()
	r := newRoom(t, paths{"/a": mediatest.File("audio/wav", mediatest.Tone(t, "a.wav", 440, 1))})
	var sent atomic.Int32
	r.player.Link = func(string) terminal.Link {
		return func(ctx context.Context, path string, request, response any) error {
			if sent.Add(1) == 3 {
				return errors.New("the link dropped")
			}
			return r.take(ctx, path, request, response)
		}
	}
	if r.hear("/a"); r.seconds() != 1 {
		t.Errorf("%v s", r.seconds())
	}
}

func TestTheTracksAreLimitedAndASilentServerIsNotOK(t *testing.T) {
	t.Parallel()
	r := newRoom(t, paths{"/silent": func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }})
	for i := range maxTracks - 1 {
		_, end, _ := r.player.admit(fmt.Sprint(i))
		defer end()
	}
	ctx, cancel := context.WithTimeout(t.Context(), startMargin+100*time.Millisecond)
	defer cancel()
	if _, err := r.player.play(ctx, tool.Call{}, arguments{URL: r.server + "/silent"}); !strings.Contains(fmt.Sprint(err), "in time") {
		t.Error(err)
	}
	_, end, _ := r.player.admit("last")
	defer end()
	if err := r.call(arguments{URL: r.server}); !strings.Contains(fmt.Sprint(err), "already playing 32") {
		t.Error(err)
	}
}

func TestStationsAreChecked(t *testing.T) {
	for text, want := range map[string]string{
		`stations: {Radio 4: " HTTPS://example.com/a "}`:              "<nil>",
		`stations: {Radio 4: "http://a/b", radio four: "http://a/c"}`: "sound the same",
		`stations: {"?": "http://a/b"}`:                               "1 to 6 words",
		`stations: {jazz: example.com/jazz}`:                          "starts with https://",
		`stations: {one two three four five six seven: "http://a/b"}`: "1 to 6 words",
	} {
		var report yamlfile.Report
		var c Config
		report.Decode("agent.yaml", []byte(text), &c)
		if c.Check(); !strings.Contains(fmt.Sprint(report.Err()), want) {
			t.Errorf("%s: %v", text, report.Err())
		}
	}
}

func FuzzAPlaylistListsOnlyWebURLs(f *testing.F) {
	f.Add("#EXTM3U\n#EXTINF:-1 logo=\"a,b\",Name\n100% jazz.mp3\n")
	f.Add("[Playlist]\r\nTitle1=A\r\nfile1 = //example.com/a\r\nFile2=mms://b\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := readPlaylist(strings.NewReader(text), &url.URL{Scheme: "http", Host: "example.com"})
		if (err == nil) != (len(entries) > 0) || slices.ContainsFunc(entries, func(e entry) bool { return !fetch.IsURL(e.url) }) {
			t.Errorf("%q, %v", entries, err)
		}
	})
}

func FuzzSniffingAndSplittingAChainKeepTheBytesInOrder(f *testing.F) {
	page := "OggS\x00\x02" + strings.Repeat("\x00", 20) + "\x01\x03abc"
	f.Add([]byte(page + strings.Replace(page, "\x02", "\x00", 1) + page))
	f.Add([]byte("ID3\x04\x00\x00\x00\x00\x00\x01a\xff\xf1"))
	f.Fuzz(func(t *testing.T, data []byte) {
		content := bufio.NewReader(bytes.NewReader(data))
		_, _ = formatOf(content, "")
		var joined bytes.Buffer
		for link := (&oggLink{another: true}); link.another; {
			link = &oggLink{chain: content}
			_, _ = joined.ReadFrom(link)
		}
		rest, _ := io.ReadAll(content) // of a page's header
		if !bytes.Equal(append(joined.Bytes(), rest...), data) || len(rest) >= oggHeader+255 {
			t.Errorf("%q and %q", joined.Bytes(), rest)
		}
	})
}

func FuzzAStationsTitleIsOneShortLine(f *testing.F) {
	f.Add([]byte("abc\x01StreamTitle='\xe9';def\x00ghi"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = io.ReadAll(withoutTitles(bytes.NewReader(data), http.Header{"Icy-Metaint": {"3"}}, func(title string) {
			if len([]rune(title)) > maxTitle || strings.ContainsAny(title, "\x00\r\n\x1b") || strings.ToValidUTF8(title, "") != title {
				t.Errorf("%q", title)
			}
		}))
	})
}

func TestAnMP3WithALargeCoverPlays(t *testing.T) {
	t.Parallel()
	mp3 := mediatest.Tone(t, "a.mp3", 440, 1, "-f", "lavfi", "-i", "color=s=400x400:d=0.04,noise=alls=100", "-map", "0", "-map", "1",
		"-c:v", "png", "-metadata", "title=Covered")
	if id3Size(mp3) <= bufferBytes {
		t.Fatalf("the tag has only %d bytes", id3Size(mp3))
	}
	r := newRoom(t, paths{"/a": mediatest.File("audio/mpeg", mp3)})
	if r.hear("/a"); math.Abs(r.seconds()-1) > 0.06 || r.titles[0] != "Covered" {
		t.Errorf("%v s of %q", r.seconds(), r.titles)
	}
}
