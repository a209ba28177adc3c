// Package card reads and writes comstar.yaml, the file on a card's boot
// partition that sets a terminal up. Start at [Parse] and [Render].
package card

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // neither Windows nor the image has zone files

	"comstar/internal/platform/yamlfile"
	"comstar/tunnel"
)

// The files on the boot partition.
const (
	FileName   = "comstar.yaml"
	StatusName = "comstar-status.txt"
)

// Settings are what the file says.
type Settings struct {
	At       yamlfile.At `json:"-"`
	Ticket   string      `yaml:"ticket" json:"-"`
	WiFi     WiFi        `yaml:"wifi" json:"wifi"`
	TimeZone string      `yaml:"time_zone" json:"time_zone,omitempty"`
	Hostname string      `yaml:"hostname" json:"hostname,omitempty"`
	SSHKey   string      `yaml:"ssh_key" json:"ssh_key,omitempty"` // one key a line
	HAT      string      `yaml:"hat" json:"hat,omitempty"`         // the name of its overlay
	// Bridge is the bridge section as a YAML file of its own, with each line
	// at the number it has on the card. It is not checked here.
	Bridge string `json:"bridge,omitempty"`
}

// WiFi is the one network that a terminal joins.
type WiFi struct {
	At       yamlfile.At `json:"-"`
	Name     string      `yaml:"name" json:"name,omitempty"`
	Password string      `yaml:"password" json:"password,omitempty"`
	Open     bool        `yaml:"open" json:"open,omitempty"`
	Hidden   bool        `yaml:"hidden" json:"hidden,omitempty"`
	Country  string      `yaml:"country" json:"country,omitempty"`
}

// RawKey reports whether the password is the 64 hex digits of a WPA key.
func (w WiFi) RawKey() bool { return matches(`[0-9a-fA-F]{64}`, w.Password) }

// Find returns the path of the settings in a folder, which need not exist. Notepad
// and TextEdit add an ending when they save a copy, so such a file comes first.
func Find(dir string) string {
	for _, name := range []string{FileName + ".txt", FileName + ".rtf"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return filepath.Join(dir, FileName)
}

// Shadowed warns of an edited comstar.yaml that Find passes over.
func Shadowed(dir string) (warnings []string) {
	used := filepath.Base(Find(dir))
	if other, err := yamlfile.Read(filepath.Join(dir, FileName)); used != FileName && err == nil && string(other) != template {
		return []string{used + " is read, and " + FileName + " is not; delete one of the two"}
	}
	return nil
}

// Parse reads a file as an editor saved it. Mistakes go to report, under the file's name.
func Parse(name string, raw []byte, report *yamlfile.Report) Settings {
	lines, err := decode(name, raw)
	if err != nil {
		report.Errors = append(report.Errors, err.Error())
		return Settings{}
	}
	if !slices.ContainsFunc(lines, isContent) {
		report.Errors = append(report.Errors, name+":1: the file holds no settings; `comstar card` writes it afresh")
		return Settings{}
	}
	keys := scan(lines)
	bridge := straighten(name, lines, keys, report)
	var file struct {
		Settings
		Section yamlfile.Raw `yaml:"bridge"`
	}
	if !report.Decode(name, []byte(strings.Join(lines, "\n")), &file) {
		return Settings{}
	}
	s := file.Settings
	s.Bridge = bridge
	if _, found := keys["ticket"]; !found && s.Ticket != "" {
		s.At.Errorf("ticket", "write the ticket on a line of its own, so that it can be erased")
	}
	if _, found := keys["wifi.password"]; !found && s.WiFi.Password != "" {
		s.WiFi.At.Errorf("password", "write the password on a line of its own, so that it can be erased")
	}
	if bridge == "" && file.Section.Given() {
		s.At.Errorf("bridge", "write the bridge's settings indented, on the lines under `bridge:`")
	}
	s.check()
	s.WiFi.check()
	return s
}

// compiled holds the patterns of matches, which are constants.
var compiled sync.Map

func matches(pattern, text string) bool {
	whole, found := compiled.Load(pattern)
	if !found {
		whole = regexp.MustCompile(`^(?:` + pattern + `)$`)
		compiled.Store(pattern, whole)
	}
	return whole.(*regexp.Regexp).MatchString(text)
}

func (s *Settings) check() {
	for _, word := range []*string{&s.Ticket, &s.TimeZone, &s.Hostname, &s.HAT} {
		*word = strings.Join(strings.Fields(*word), " ")
	}
	if _, err := tunnel.ParseTicket(s.Ticket); s.Ticket != "" && err != nil {
		s.At.Errorf("ticket", "%s", err)
	}
	if _, err := time.LoadLocation(s.TimeZone); err != nil {
		s.At.Errorf("time_zone", "there is no time zone %.64q; use a name such as Europe/Berlin, with its capitals", s.TimeZone)
	}
	s.Hostname = strings.ToLower(s.Hostname)
	if !matches(`|[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?`, s.Hostname) {
		s.At.Errorf("hostname", "hostname takes up to 63 letters from a to z, digits and inner hyphens")
	}
	keys := splitKeys(s.SSHKey)
	s.SSHKey = strings.Join(keys, "\n")
	if slices.ContainsFunc(keys, func(key string) bool { return !publicKey(key) || matches(cutKey, key) }) {
		s.At.Errorf("ssh_key", "ssh_key takes the one line of a public key, from a file such as id_ed25519.pub")
	}
	s.HAT = strings.ToLower(s.HAT)
	if s.HAT != "" && s.HAT != "wm8960" {
		s.At.Errorf("hat", "hat takes wm8960, or nothing")
	}
}

// cutKey matches a key in whose comment a second, damaged one starts.
const cutKey = `.+ (ssh|ecdsa|sk)-\S+ AAAA.*`

// splitKeys finds where each key starts, since YAML may have folded their lines into one.
func splitKeys(text string) (keys []string) {
	words := strings.Fields(text)
	start := 0
	for i := 1; i <= len(words); i++ {
		if i == len(words) || i+1 < len(words) && publicKey(words[i]+" "+words[i+1]) {
			keys = append(keys, strings.Join(words[start:i], " "))
			start = i
		}
	}
	return keys
}

func publicKey(line string) bool {
	kind, rest, _ := strings.Cut(line, " ")
	encoded, _, _ := strings.Cut(rest, " ")
	key, err := base64.StdEncoding.DecodeString(encoded)
	return err == nil && kind != "" && len(key) > 50 && strings.HasPrefix(string(key[4:]), kind)
}

func (w *WiFi) check() {
	w.Country = strings.ToUpper(strings.TrimSpace(w.Country))
	if w.Country == "UK" || !matches(`|[A-Z]{2}`, w.Country) {
		w.At.Errorf("country", "country takes a two-letter ISO code, such as DE, GB or US")
	}
	switch {
	case len(w.Name) > 32:
		w.At.Errorf("name", "a Wi-Fi name has at most 32 bytes")
	case w.Name == "" && w.Password != "":
		w.At.Errorf("name", "there is a Wi-Fi password but no name")
	case w.Open && w.Password != "":
		w.At.Errorf("open", "an open network has no password; remove one or the other")
	case strings.ContainsAny(w.Name+w.Password, "\r\n\x00"):
		w.At.Errorf("password", "the Wi-Fi name and password each take one line")
	case w.Password != "" && !w.RawKey() && (len(w.Password) < 8 || len(w.Password) > 63):
		w.At.Warnf("password", "a Wi-Fi password has 8 to 63 characters, so this one is unlikely to work")
	}
}
