package card

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"comstar/internal/platform/yamlfile"
	"comstar/tunnel"
)

func parse(raw []byte) (Settings, error) {
	var report yamlfile.Report
	s := Parse(FileName, raw, &report)
	return s, report.Err()
}

func TestPasswordsStayAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"0123": "0123", "yes": "yes", "null": "null", "~": "~", "!bang it": "!bang it", "&x": "&x", "*x": "*x", "[a: b": "[a: b",
		"a#b": "a#b", `a\tb`: `a\tb`, "Zoë’s café": "Zoë’s café", "“a #b”": "a #b", "‘ a ’": " a ", "'it''s' # note": "it's", `"a b"`: "a b",
	} {
		if s, err := parse([]byte("wifi:\n  name: " + typed + "\n  password: " + typed + "\n")); err != nil || s.WiFi.Password != want || s.WiFi.Name != want {
			t.Errorf("%s read as %q and %q, %v", typed, s.WiFi.Name, s.WiFi.Password, err)
		}
	}
}

func TestTheSpaceAfterAColonMayBeMissingOrNoBreak(t *testing.T) {
	s, err := parse([]byte("hostname:hall\nwifi:\n  name:'a #b'\n  password:\u00a0password\u00a0\n"))
	if err != nil || s.Hostname != "hall" || s.WiFi.Name != "a #b" || s.WiFi.Password != "password" {
		t.Errorf("read %q, %q and %q, %v", s.Hostname, s.WiFi.Name, s.WiFi.Password, err)
	}
}

func TestMistakesNameTheirLineAndNoSecret(t *testing.T) {
	const wifi = "wifi:\n  name: x\n  "
	for text, want := range map[string]string{
		wifi + "password: hunter #2":        ":3: password holds a #",
		wifi + "password: #hunter":          ":3: password holds a #",
		wifi + `password: "hunter\t"`:       ":3: password holds \\",
		wifi + "password: 'hunter":          ":3: password starts with a quote",
		wifi + "pasword: hunter":            ":3: unknown key",
		wifi + "password: hunter\xe9":       ":3: this is not UTF-8",
		wifi + "country: Germany":           ":3: country",
		"wifi: {name: x, password: hunter}": ":1: write the password on a line",
		"\nticket: comstar1-hunter":         ":2: the ticket is cut short",
		`{\rtf1\ansi hunter}`:               "RTF",
		"":                                  "no settings",
		"time_zone: Berlin":                 ":1: there is no time zone",
		"hostname: my pi":                   ":1: hostname",
		"ssh_key: hunter":                   ":1: ssh_key",
		"bridge: {screen: {rotate: 90}}":    ":1: write the bridge's",
	} {
		if _, err := parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestRenderKeepsTheRest(t *testing.T) {
	file, _, err := Render([]byte("# mine\nhostname: old # why\nbridge:\n  screen:\n    rotate: 90\n"), Settings{Hostname: "new", WiFi: WiFi{Name: "x", Open: true}})
	want := "# mine\nhostname: 'new' # why\nbridge:\n  screen:\n    rotate: 90\n\nwifi:\n  name: 'x'\n  password: ''\n  open: true\n"
	if string(file) != want {
		t.Fatalf("got %q, %v", file, err)
	}
}

func TestRenderedFilesReadBackAndErase(t *testing.T) {
	ticket, _ := tunnel.Ticket{Hub: make([]byte, 32), Addresses: []string{"127.0.0.1:8771"}}.Encode()
	word := rapid.StringOfN(rapid.RuneFrom([]rune(` #:'"\“”‘’é上!&*-a0`)), 1, 10, -1)
	rapid.Check(t, func(t *rapid.T) {
		wifi := WiFi{Name: word.Draw(t, "name"), Password: word.Draw(t, "password")}
		file, _, err := Render(nil, Settings{Ticket: ticket, WiFi: wifi, Hostname: "hall"})
		if err != nil {
			t.Fatal(err)
		}
		file = bytes.ReplaceAll(file, []byte("\n"), []byte(rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "ending")))
		switch rapid.IntRange(0, 3).Draw(t, "encoding") {
		case 1:
			file = append([]byte("\uFEFF"), file...)
		case 2:
			file, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(file)
		case 3:
			file, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(file)
		}
		if s, err := parse(file); err != nil || s.Ticket != ticket || s.WiFi.Name != wifi.Name || s.WiFi.Password != wifi.Password {
			t.Fatalf("read back %+v, %v", s, err)
		}
		erased := Erase(file)
		if s, err := parse(erased); err != nil || len(erased) != len(file) || s.Ticket+s.WiFi.Password != "" || s.WiFi.Name != wifi.Name || s.Hostname != "hall" {
			t.Fatalf("erased, it reads %+v, %v", s, err)
		}
	})
}

func FuzzErase(f *testing.F) {
	f.Add([]byte(template))
	f.Add([]byte("WIFI:\r\n name: x\r\n Password : “a #b” # c\r\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		erased := Erase(raw)
		if _, err := parse(raw); err == nil {
			if s, _ := parse(erased); s.Ticket+s.WiFi.Password != "" || len(erased) != len(raw) {
				t.Fatalf("%q became %q", raw, erased)
			}
		}
	})
}
