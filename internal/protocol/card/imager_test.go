package card

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"comstar/internal/platform/yamlfile"
)

const (
	annsKey   = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA ann@desk"
	bosKey    = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBB bo@lap"
	hashedKey = "5bb24b2a7722124c82ee377e154488ccfedc61f2bb7186989a6ef28749785540"
)

var formats = []string{"1.9", "2.0", "script"}

// sample returns a format's files, with each old text replaced by its new one.
func sample(format string, oldNew ...string) map[string][]byte {
	files := map[string][]byte{}
	paths, _ := filepath.Glob("testdata/imager/" + format + "/*")
	for _, path := range paths {
		raw, _ := os.ReadFile(path)
		files[filepath.Base(path)] = []byte(strings.NewReplacer(oldNew...).Replace(string(raw)))
	}
	return files
}

func parseSample(format string, oldNew ...string) Imager {
	files := sample(format, oldNew...)
	return ParseImager(files, string(files["cmdline.txt"]))
}

func TestImagersFormatsReadAlike(t *testing.T) {
	want := Settings{
		WiFi:     WiFi{Name: "Zoë's Café", Password: hashedKey, Hidden: true, Country: "DE"},
		TimeZone: "Europe/Berlin", Hostname: "porch", SSHKey: annsKey + "\n" + bosKey,
	}
	for _, format := range formats {
		for _, ending := range []string{"\n", "\r\n"} {
			im := parseSample(format, "\n", ending)
			if !reflect.DeepEqual(im.Settings, want) || im.Mistakes != nil || len(im.Read) != len(sample(format))-1 {
				t.Errorf("%s gives %+v", format, im)
			}
		}
	}
}

func TestImagersNetworkNamesStayAsTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringOfN(rapid.RuneFrom([]rune(` #:'"\$-htx0é上`)), 1, 10, -1).Draw(t, "name")
		var octets strings.Builder
		for _, b := range []byte(strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name)) {
			if b < 0x7F {
				octets.WriteByte(b)
			} else {
				fmt.Fprintf(&octets, `\x%02x`, b)
			}
		}
		for _, c := range []struct{ format, file, old, new string }{
			{"1.9", networkConfig, "Zoë's Café", name},
			{"2.0", networkConfig, `Zo\xc3\xab's Caf\xc3\xa9`, octets.String()},
			{"script", firstRun, `Zoë'"'"'s Café`, strings.ReplaceAll(name, `'`, `'"'"'`)},
		} {
			s, ok := parseImagerFile(c.file, sample(c.format, c.old, c.new)[c.file], new(yamlfile.Report))
			if !ok || s.WiFi.Name != name || s.WiFi.Password != hashedKey {
				t.Fatalf("%s reads as %+v", c.format, s.WiFi)
			}
		}
	})
}

func TestImager1sApostrophes(t *testing.T) {
	for _, name := range []string{"Bo's WiFi", "Bo's'n", "Hans' WiFi", "'Hans'"} {
		im := parseSample("script", `Zoë'"'"'s Café`, strings.ReplaceAll(name, `'`, `\'`))
		if im.Settings.WiFi.Name != name || im.Mistakes != nil {
			t.Errorf("%s reads as %+v", name, im)
		}
	}
}

func TestImagersOpenAndPlainNetworks(t *testing.T) {
	for _, im := range []Imager{
		parseSample("1.9", hashedKey, ""),
		parseSample("script", hashedKey, ""),
		parseSample("2.0", `password: "`+hashedKey+`"`, "auth:\n            key-management: none"),
	} {
		if w := im.Settings.WiFi; !w.Open || w.Name == "" || im.Mistakes != nil {
			t.Errorf("an open network reads as %+v", im)
		}
	}
	for _, format := range formats {
		if w := parseSample(format, hashedKey, "0123 #plain").Settings.WiFi; w.Open || w.Password != "0123 #plain" {
			t.Errorf("%s: a plain password reads as %+v", format, w)
		}
	}
}

func TestImagersMistakesCostOnlyTheirOwnValue(t *testing.T) {
	for _, c := range []struct {
		format, old, new, want string
		read                   int
		wifi                   bool
	}{
		{"1.9", "Porch", "my_pi", "user-data: hostname takes", 2, true},
		{"1.9", "regdom=DE", "regdom=Germany", "cmdline.txt: country takes", 2, true},
		{"2.0", "Europe/Berlin", "Berlin", "user-data: there is no time zone", 3, true},
		{"2.0", bosKey, bosKey[:40], "user-data: ssh_key takes", 3, true},
		{"2.0", "  name: ann", "\tname: ann", "or delete user-data", 2, true},
		{"2.0", "#cloud-config", strings.Repeat("#", maxImagerFile), "larger than 64 KiB", 2, true},
		{"2.0", "hidden: true", "hidden: maybe", "network-config:14: hidden takes", 2, false},
		{"2.0", "hidden: true", "auth: {method: peap}", "enterprise", 2, false},
		{"2.0", `"` + hashedKey + `"`, "*" + hashedKey, "network-config", 2, false},
		{"2.0", `\xc3\xab`, `\xeb`, "not UTF-8", 2, false},
		{"2.0", `\xc3\xab`, `\n`, "one line", 3, false},
		{"2.0", hashedKey + `"`, hashedKey + "\"\n        Guests: {}", "only the first", 3, true},
		{"script", "-k '" + annsKey + "\n' '" + bosKey + "'", "", "SSH takes no password", 1, true},
		{"script", "'DE'", "'DE' x", "firstrun.sh:18: this line", 0, false},
		{"script", "imager_custom", "other", "no script is run", 0, false},
	} {
		im := parseSample(c.format, c.old, c.new)
		said := strings.Join(im.Mistakes, "\n")
		named := strings.Contains(said, c.want) && !strings.Contains(said, hashedKey)
		if !named || len(im.Read) != c.read || (im.Settings.WiFi.Name != "") != c.wifi {
			t.Errorf("want %q, got %+v", c.want, im)
		}
	}
}

func TestSeveralSSHKeys(t *testing.T) {
	const both = annsKey + "\n" + bosKey
	rendered, _, _ := Render(nil, Settings{SSHKey: both})
	for _, file := range []string{string(rendered), "ssh_key: " + annsKey + "\n  " + bosKey} {
		if s, err := parse([]byte(file)); err != nil || s.SSHKey != both {
			t.Errorf("%q reads as %q, %v", file, s.SSHKey, err)
		}
	}
	replaced, _, _ := Render(rendered, Settings{SSHKey: bosKey})
	if s, err := parse(replaced); err != nil || s.SSHKey != bosKey {
		t.Errorf("replaced by one, they read as %q, %v", s.SSHKey, err)
	}
	if _, err := parse([]byte("ssh_key: " + annsKey + "\n  " + bosKey[:40])); err == nil {
		t.Error("half a second key passes for a comment")
	}
}

// Whatever is taken from Imager must read back from comstar.yaml, where it is kept.
func FuzzParseImager(f *testing.F) {
	for _, format := range formats {
		files := sample(format)
		f.Add(files[userData], files[networkConfig], files[firstRun])
	}
	f.Fuzz(func(t *testing.T, user, network, script []byte) {
		taken := ParseImager(map[string][]byte{userData: user, networkConfig: network, firstRun: script}, "").Settings
		file, _, err := Render(nil, taken)
		back, _ := Settings{}.Fill(Parse(FileName, file, new(yamlfile.Report)))
		if err != nil || !reflect.DeepEqual(back, taken) {
			t.Fatalf("%+v reads back as %+v, %v", taken, back, err)
		}
	})
}
