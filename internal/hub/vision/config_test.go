package vision

import (
	"net/url"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"comstar/internal/platform/camera"
	"comstar/internal/platform/yamlfile"
)

func TestMistakesAreReportedWithoutSecrets(t *testing.T) {
	const server = "url: http://127.0.0.1:32168\n"
	for text, want := range map[string]string{
		"cameras: {hall: terminal}":                             "needs the url",
		"url: 127.0.0.1:32168":                                  ":1: url takes",
		server + "min_confidence: 0.4":                          ":2: min_confidence takes 0.67 to 1",
		server + "min_confidence: 80":                           ":2: min_confidence takes",
		server + "api_key_env: hunter2!":                        ":2: api_key_env takes",
		server + "cameras: {all: terminal}":                     "reserved",
		server + "cameras:\n  a b: terminal\n  A-B: terminal":   "already has a camera, on line 3",
		server + "cameras:\n  hall:":                            `:3: the camera of "hall"`,
		server + "cameras: {hall: 'ftp://a:hunter2@127.0.0.1'}": `the camera of "hall"`,
		server + "cameras: {hall:rtsp://a:hunter2@127.0.0.1}":   "a space after the colon",
	} {
		var c Config
		var report yamlfile.Report
		if report.Decode("agent.yaml", []byte(text), &c) {
			c.Check()
		}
		if got := strings.Join(report.Errors, "\n"); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestAnyPasswordStaysAPassword(t *testing.T) {
	t.Setenv("CAMERA_HOST", "127.0.0.1:554")
	t.Setenv("CAMERA_PASSWORD", "")
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[ -~é]{1,20}`).Draw(t, "password")
		_ = os.Setenv("CAMERA_PASSWORD", password)
		source, _ := camera.Expand("rtsp://resident:${CAMERA_PASSWORD}@${CAMERA_HOST}/live?p=${CAMERA_PASSWORD}")
		u, err := url.Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		if login, _ := u.User.Password(); login != password || u.Host != "127.0.0.1:554" || u.Query().Get("p") != password {
			t.Fatalf("became %s", source)
		}
	})
}
