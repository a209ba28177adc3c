package neural

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/platform/datadir"
)

func fails(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("want an error with %q, got %v", words, err)
	}
}

// A site is a set-up, and the model hub that it downloads from. Each model's weights are its name.
type site struct {
	Setup
	mu       sync.Mutex
	files    map[string]string
	asked    []string         // path and range
	override http.HandlerFunc // for the next request for Whisper's weights
}

func newSite(t *testing.T) *site {
	s := &site{files: map[string]string{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	add := func(path, text string) file {
		s.files["/"+path] = text
		return file{path, int64(len(text)), fmt.Sprintf("%x", sha256.Sum256([]byte(text)))}
	}
	s.Source = Source{url: server.URL, whispers: map[string][]file{}}
	for _, size := range []string{"small", "small.en", "base.en"} {
		s.Source.whispers[size] = []file{add(size+"/model.safetensors", size)}
	}
	var voices []string
	for _, name := range []string{"en_GB-alan-medium", "en_US-ljspeech-medium", "de_DE-eva-low", "de_DE-kerstin-medium"} {
		onnx := add("voices/"+name+".onnx", name)
		add(onnx.path+".json", name)
		listed := fmt.Sprintf(`{"size_bytes": %d, "md5_digest": "%x"}`, len(name), md5.Sum([]byte(name)))
		voices = append(voices, fmt.Sprintf(`"%[1]s": {"files": {"%[1]s.onnx": %[2]s, "%[1]s.onnx.json": %[2]s}}`, name, listed))
	}
	s.Source.voices = add("voices/voices.json", "{"+strings.Join(voices, ",")+"}")
	s.Data, s.Report = t.TempDir(), t.Logf
	s.Python, _ = os.Executable()
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = append(s.asked, strings.TrimSpace(path.Base(r.URL.Path)+" "+r.Header.Get("Range")))
	if override := s.override; override != nil && path.Ext(r.URL.Path) == ".safetensors" {
		s.override = nil
		override(w, r)
		return
	}
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(s.files[r.URL.Path]))
}

// run returns what was asked of the model hub.
func (s *site) run(t *testing.T, choice Choice, override http.HandlerFunc) (asked []string, _ error) {
	s.mu.Lock()
	s.asked, s.override = nil, override
	s.mu.Unlock()
	_, err := s.Run(t.Context(), choice)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked, err
}

func (s *site) install(t *testing.T, choice Choice) Record {
	t.Helper()
	record, err := s.Run(t.Context(), choice)
	must.Succeed(t, err)
	return record
}

func (s *site) path(names ...string) string {
	return filepath.Join(s.Data, Folder, filepath.Join(names...))
}

func answer(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

func TestABrokenDownloadCarriesOnAndAWholeOneIsNotRepeated(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	_, err := s.run(t, Choice{}, answer("sma"))
	fails(t, err, "run this again to carry on")
	if record, _ := readRecord(s.path()); record != (Record{}) {
		t.Fatalf("half a set-up is installed: %v", record)
	}
	for _, want := range [][]string{{"model.safetensors bytes=3-"}, nil} {
		if asked, err := s.run(t, Choice{}, nil); err != nil || !slices.Equal(asked, want) {
			t.Errorf("asked for %q, not %q: %v", asked, want, err)
		}
	}
}

func TestDownloadsFromOddServers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	download := func(h http.HandlerFunc) error {
		s.mu.Lock()
		s.override = h
		s.mu.Unlock()
		return s.download(t.Context(), s.Source.whispers["small.en"][0], filepath.Join(s.Data, "weights"))
	}
	fails(t, download(http.NotFound), "404 Not Found")
	fails(t, download(answer("not those weights")), "pinned hash")
	fails(t, download(answer("sma")), "EOF")
	must.Succeed(t, download(answer("small.en, from the start and with more after it")))

	s.Source.url = "http://name:hunter2@127.0.0.1:0"
	err := s.download(t.Context(), s.Source.voices, filepath.Join(s.Data, "voices"))
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("from a mirror that is down: %v", err)
	}
}

func TestChoicesAreKeptAndReplacedPartsRemoved(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, step := range []struct {
		choice Choice
		want   string
	}{
		{Choice{Model: " Base "}, "en whisper-base.en en_US-ljspeech-medium"},
		{Choice{Voice: "EN_GB-Alan-medium"}, "en whisper-base.en en_GB-alan-medium"},
		{Choice{Language: "de-AT", Model: "small"}, "de whisper-small de_DE-kerstin-medium"},
	} {
		record := s.install(t, step.choice)
		if got := fmt.Sprint(record.Language, " ", record.Recogniser.Name, " ", record.Voice.Name); got != step.want {
			t.Errorf("%+v installs %s", step.choice, got)
		}
	}
	if left, _ := filepath.Glob(s.path("*-*")); len(left) != 4 {
		t.Errorf("the folder holds %q", left)
	}
}

func TestWhatAChoiceLeavesOut(t *testing.T) {
	last := Choice{"en_GB", "base", "en_GB-alan-medium"}
	for given, want := range map[Choice]Choice{
		{}:                       last,
		{Language: "EN"}:         last,
		{Language: "en-us"}:      {"en_US", "base", ""},
		{Language: "no"}:         {"no", "base", ""},
		{Voice: "de_DE-eva-low"}: {"de_DE", "base", "de_DE-eva-low"},
	} {
		if got, err := given.after(last); got != want || err != nil {
			t.Errorf("%+v gives %+v, %v", given, got, err)
		}
	}
}

func TestMistakesLeaveWhatIsInstalled(t *testing.T) {
	t.Parallel()
	s, own := newSite(t), t.TempDir()
	for name, text := range map[string]string{
		"bad.onnx": "corrupt", "bad.onnx.json": "\ufeff{}\r\n", "de.onnx": "", "de.onnx.json": `{"language": {"family": "de"}}`,
	} {
		must.Succeed(t, os.WriteFile(filepath.Join(own, name), []byte(text), 0o600))
	}
	installed := s.install(t, Choice{})
	for choice, words := range map[Choice]string{
		{Language: "English!"}:                   "give a code",
		{Language: "zu"}:                         "no Piper voice for the language zu",
		{Model: "huge"}:                          "--model takes",
		{Model: own}:                             "config.json",
		{Voice: "alloy"}:                         `choose "en_GB-alan-medium"`,
		{Language: "en", Voice: "de_DE-eva-low"}: "for the language en",
		{Voice: own + "/none.onnx"}:              "beside it",
		{Voice: own + "/de.onnx"}:                "add --language",
		{Voice: own + "/bad.onnx"}:               "the model does not load",
	} {
		asked, err := s.run(t, choice, nil)
		fails(t, err, words)
		if record, _ := readRecord(s.path()); record != installed || asked != nil {
			t.Errorf("%+v downloads %q, and leaves %+v", choice, asked, record)
		}
	}
	s.Python = "no-such-python"
	_, err := s.run(t, Choice{}, nil)
	fails(t, err, "apt install python3-venv")
}

func TestTheUsersOwnModelsNeedNoDownload(t *testing.T) {
	t.Parallel()
	s, own := newSite(t), t.TempDir()
	for _, name := range append([]string{"me.onnx", "me.onnx.json"}, whisperFiles...) {
		must.Succeed(t, os.WriteFile(filepath.Join(own, name), []byte("{}"), 0o600))
	}
	asked, err := s.run(t, Choice{Model: own, Voice: filepath.Join(own, "me.onnx")}, nil)
	if record, _ := readRecord(s.path()); err != nil || asked != nil || record.Voice.Name != "me" {
		t.Errorf("asked for %q, and installed %+v: %v", asked, record, err)
	}
}

func TestAnotherSetupAndANewerRecordAreLeftAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	lock, err := datadir.Lock(s.path(), lockName)
	must.Succeed(t, err)
	_, err = s.run(t, Choice{}, nil)
	fails(t, err, "let it finish")
	must.Succeed(t, lock.Close())

	const newer = `{"version": 2}`
	must.Succeed(t, os.WriteFile(s.path(recordName), []byte(newer), 0o600))
	_, err = s.run(t, Choice{}, nil)
	fails(t, err, "upgrade comstar")
	if text, _ := os.ReadFile(s.path(recordName)); string(text) != newer {
		t.Errorf("it became %s", text)
	}

	must.Succeed(t, os.WriteFile(s.path(recordName), []byte(`{"version": 1, "python": "../.."}`), 0o600))
	_, err = readRecord(s.path())
	fails(t, err, "damaged")
	s.install(t, Choice{})
}
