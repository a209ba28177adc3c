package card

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"comstar/internal/platform/yamlfile"
)

// The files of Raspberry Pi Imager's dialog.
const (
	userData      = "user-data"
	networkConfig = "network-config"
	firstRun      = "firstrun.sh"
	metaData      = "meta-data" // holds no setting
)

// ImagerFiles are what Imager adds to a boot partition.
var ImagerFiles = []string{userData, networkConfig, firstRun, metaData}

const maxImagerFile = 64 << 10

// Imager is what its dialog was given.
type Imager struct {
	Settings Settings // only those that comstar.yaml would accept
	Read     []string // the files that were understood, of which nothing more is needed
	Mistakes []string
}

// ParseImager reads those of ImagerFiles that a card has. Imager 1.x gives the country only in cmdline.txt.
func ParseImager(files map[string][]byte, cmdline string) Imager {
	var im Imager
	for _, name := range ImagerFiles {
		raw, found := files[name]
		if !found {
			continue
		}
		var report yamlfile.Report
		s, ok := parseImagerFile(name, raw, &report)
		if !ok {
			im.Mistakes = append(im.Mistakes, fmt.Sprintf("%s; or delete %s, and use %s", report.Errors[0], name, FileName))
			continue
		}
		im.Read = append(im.Read, name)
		im.Mistakes = slices.Concat(im.Mistakes, report.Errors, report.Warnings)
		im.take(name, s)
	}
	country := regexp.MustCompile(`\bcfg80211\.ieee80211_regdom=(\S+)`).FindStringSubmatch(cmdline)
	if country != nil && len(im.Read) > 0 && im.Settings.WiFi.Country == "" {
		im.take("cmdline.txt", Settings{WiFi: WiFi{Country: country[1]}})
	}
	return im
}

// take judges each value by itself, so that a bad host name does not cost the Wi-Fi.
func (im *Imager) take(name string, s Settings) {
	network := s.WiFi
	network.Country = ""
	values := []Settings{{WiFi: network}, {WiFi: WiFi{Country: s.WiFi.Country}}, {TimeZone: s.TimeZone}, {Hostname: s.Hostname}}
	for key := range strings.Lines(s.SSHKey) {
		values = append(values, Settings{SSHKey: strings.TrimSpace(key)})
	}
	var keys []string
	for _, value := range values {
		if reflect.ValueOf(value).IsZero() {
			continue
		}
		file, _, err := Render(nil, value)
		if err != nil {
			cause := regexp.MustCompile(`(?m)^`+FileName+`:\d+: `).ReplaceAllString(err.Error(), "")
			im.Mistakes = append(im.Mistakes, fmt.Sprintf("%s: %s; that setting is left out, so give it in %s", name, cause, FileName))
			continue
		}
		value = Parse(FileName, file, new(yamlfile.Report))
		keys = append(keys, value.SSHKey)
		value.SSHKey = ""
		im.Settings, _ = im.Settings.Fill(value)
	}
	im.Settings.SSHKey = strings.Join(splitKeys(im.Settings.SSHKey+" "+strings.Join(keys, " ")), "\n")
}

// Fill takes from other what Imager can give and s lacks. It also returns just what it took.
func (s Settings) Fill(other Settings) (filled, taken Settings) {
	fill := func(own, took *string, value string) {
		if *own == "" {
			*own, *took = value, value
		}
	}
	if s.WiFi.Name == "" && other.WiFi.Name != "" {
		w := other.WiFi
		taken.WiFi = WiFi{Name: w.Name, Password: w.Password, Open: w.Open, Hidden: w.Hidden}
		s.WiFi.Name, s.WiFi.Password, s.WiFi.Open, s.WiFi.Hidden = w.Name, w.Password, w.Open, w.Hidden || s.WiFi.Hidden
	}
	fill(&s.WiFi.Country, &taken.WiFi.Country, other.WiFi.Country)
	fill(&s.TimeZone, &taken.TimeZone, other.TimeZone)
	fill(&s.Hostname, &taken.Hostname, other.Hostname)
	fill(&s.SSHKey, &taken.SSHKey, other.SSHKey)
	return s, taken
}

func parseImagerFile(name string, raw []byte, report *yamlfile.Report) (s Settings, ok bool) {
	if len(raw) > maxImagerFile {
		report.Errors = append(report.Errors, name+": the file is larger than 64 KiB; shorten it")
		return s, false
	}
	lines, err := decode(name, raw)
	if err != nil {
		report.Errors = append(report.Errors, err.Error())
		return s, false
	}
	text := strings.Join(lines, "\n") + "\n"
	switch name {
	case userData:
		return parseUserData(text, report)
	case networkConfig:
		return parseNetworkConfig(text, report)
	case firstRun:
		return parseFirstRun(text, report)
	}
	return s, true
}

const noPasswords = ": SSH takes no password here, so it stays off; give a public key as ssh_key in " + FileName

func parseUserData(text string, report *yamlfile.Report) (s Settings, ok bool) {
	type user struct {
		yamlfile.Lenient
		Keys []string `yaml:"ssh_authorized_keys"`
	}
	var file struct {
		yamlfile.Lenient
		Hostname  string   `yaml:"hostname"`
		TimeZone  string   `yaml:"timezone"`
		Keys      []string `yaml:"ssh_authorized_keys"`
		User      user     `yaml:"user"`  // later 2.x
		Users     []user   `yaml:"users"` // 1.x and early 2.x
		Passwords bool     `yaml:"ssh_pwauth"`
	}
	if !report.Decode(userData, []byte(text), &file) {
		return s, false
	}
	for _, user := range append(file.Users, file.User) {
		file.Keys = append(file.Keys, user.Keys...)
	}
	if file.Passwords && len(file.Keys) == 0 {
		report.Warnings = append(report.Warnings, userData+noPasswords)
	}
	return Settings{Hostname: file.Hostname, TimeZone: file.TimeZone, SSHKey: strings.Join(file.Keys, "\n")}, true
}

// netplan is the part of network-config that is read.
type netplan struct {
	yamlfile.Lenient
	WiFis yamlfile.Entries[yamlfile.Raw] `yaml:"wifis"`
}

type radio struct {
	yamlfile.Lenient
	Country string `yaml:"regulatory_domain"`
	Points  yamlfile.Entries[struct {
		yamlfile.Lenient
		Password string `yaml:"password"`
		Hidden   bool   `yaml:"hidden"`
		Auth     struct {
			yamlfile.Lenient
			Password string `yaml:"password"`
			Method   string `yaml:"method"`
		} `yaml:"auth"`
	}] `yaml:"access_points"`
}

func parseNetworkConfig(text string, report *yamlfile.Report) (s Settings, ok bool) {
	name, text := cutNetworkName(text)
	var file struct {
		netplan         // 1.x
		Network netplan `yaml:"network"` // 2.x
	}
	if !report.Decode(networkConfig, []byte(text), &file) {
		return s, false
	}
	for _, entry := range append(file.WiFis, file.Network.WiFis...) {
		var r radio
		if entry.Key == "renderer" || !entry.Value.Decode(&r) {
			continue
		}
		s.WiFi.Country = cmp.Or(s.WiFi.Country, r.Country)
		for _, point := range r.Points {
			switch {
			case point.Value.Auth.Method != "":
				point.At.Errorf("", "an enterprise network cannot be joined; name another")
			case s.WiFi.Name != "":
				point.At.Warnf("", "a terminal joins one Wi-Fi network, so only the first is kept")
			default:
				s.WiFi.Name, s.WiFi.Hidden = cmp.Or(name, point.Key), point.Value.Hidden
				s.WiFi.Password = cmp.Or(point.Value.Password, point.Value.Auth.Password)
				s.WiFi.Open = s.WiFi.Password == ""
			}
		}
	}
	if !utf8.ValidString(s.WiFi.Name) {
		report.Errors = append(report.Errors, networkConfig+": the Wi-Fi name is not UTF-8; rename the network")
	}
	return s, report.Err() == nil
}

// cutNetworkName takes the first network's quoted name out of the text, since YAML would misread it:
// 1.x escapes nothing, 2.0.0 only quotes, and later ones write each byte of UTF-8 as \xNN.
func cutNetworkName(text string) (name, rest string) {
	at := regexp.MustCompile(`(?m)^ *access-points: *\n(?: *(?:#.*)?\n)* *(?:(".*"): *$)?`).FindStringSubmatchIndex(text)
	if at == nil || at[2] < 0 {
		return "", text
	}
	quoted := text[at[2]:at[3]]
	name, rest = quoted[1:len(quoted)-1], text[:at[2]]+`""`+text[at[3]:]
	if regexp.MustCompile(`(?m)^wifis: *\n +renderer:`).MatchString(text) {
		return name, rest
	}
	if unquoted, err := strconv.Unquote(quoted); err == nil {
		return unquoted, rest
	}
	return strings.ReplaceAll(name, `\"`, `"`), rest
}

// parseFirstRun reads the script's calls of Raspberry Pi OS's imager_custom. Nothing is run or expanded.
func parseFirstRun(text string, report *yamlfile.Report) (s Settings, ok bool) {
	const quoted = `'[^']*'|"[^"]*"`
	calls := regexp.MustCompile(`(?m)^\s*/usr/lib/raspberrypi-sys-mods/imager_custom +((?:` + quoted + `|[^'"\n])*)(.?)`)
	word, part := regexp.MustCompile(`(?:`+quoted+`|[^'"\s])+`), regexp.MustCompile(quoted)
	text = requote(text)
	for _, at := range calls.FindAllStringSubmatchIndex(text, -1) {
		words := word.FindAllString(text[at[2]:at[3]], -1)
		for i := range words {
			words[i] = part.ReplaceAllStringFunc(words[i], func(q string) string { return q[1 : len(q)-1] })
		}
		if at[5] > at[4] || len(words) == 0 || !s.takeCall(words[0], words[1:], report) {
			line := 1 + strings.Count(text[:at[2]], "\n")
			mistake := fmt.Sprintf("%s:%d: this line is not as Imager writes it; check its quotes", firstRun, line)
			report.Errors = append(report.Errors, mistake)
			return s, false
		}
		ok = true
	}
	if !ok {
		report.Errors = append(report.Errors, firstRun+": it has no settings of Imager's, and no script is run; write the card again")
	}
	return s, ok
}

// requote writes an apostrophe within quotes, which 1.x gives as \', as 2.x does.
// In a script of 2.x, those two characters come only before an apostrophe, or the next word or line.
func requote(text string) string {
	return regexp.MustCompile(`\\'(?:"'"'| '|\s*\n)?`).ReplaceAllStringFunc(text, func(found string) string {
		if found == `\'` {
			return `'"'"'`
		}
		return found
	})
}

// takeCall reports whether the call has the arguments that Imager gives it.
func (s *Settings) takeCall(verb string, args []string, report *yamlfile.Report) bool {
	switch verb {
	case "set_hostname":
		s.Hostname = strings.Join(args, " ")
	case "set_timezone":
		s.TimeZone = strings.Join(args, " ")
	case "enable_ssh":
		s.SSHKey = strings.Join(slices.DeleteFunc(args, func(arg string) bool { return arg == "-k" }), "\n")
		if s.SSHKey == "" {
			report.Warnings = append(report.Warnings, firstRun+noPasswords)
		}
	case "set_wlan":
		hidden := len(args) == 4 && args[0] == "-h"
		if hidden {
			args = args[1:]
		}
		if len(args) != 3 {
			return false
		}
		s.WiFi = WiFi{Name: args[0], Password: args[1], Open: args[1] == "", Hidden: hidden, Country: args[2]}
	}
	return true
}
