package card

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"comstar/internal/platform/yamlfile"
)

//go:embed comstar.yaml
var template string

// Render returns the file with the non-empty values of s filled in, except Bridge.
// All else stays as in existing, or in the commented template if that is empty.
// A Wi-Fi name brings its Password and Open with it, and Hidden is only ever turned on.
// The result is UTF-8, and Parse accepts it.
func Render(existing []byte, s Settings) (file []byte, warnings []string, _ error) {
	if len(existing) == 0 {
		existing = []byte(template)
	}
	lines, err := decode(FileName, existing)
	if err != nil {
		return nil, nil, err
	}
	for _, field := range []struct{ key, value string }{
		{"ticket", s.Ticket}, {"wifi.name", s.WiFi.Name}, {"wifi.password", s.WiFi.Password}, {"wifi.country", s.WiFi.Country},
		{"time_zone", s.TimeZone}, {"hostname", s.Hostname}, {"ssh_key", strings.ReplaceAll(s.SSHKey, "\n", " ")}, {"hat", s.HAT},
	} {
		if strings.ContainsFunc(field.value, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }) {
			return nil, nil, fmt.Errorf("%s takes one line, with no control characters", field.key)
		}
		if field.value != "" || (field.key == "wifi.password" && s.WiFi.Name != "") {
			lines = set(lines, field.key, quote(field.value))
		}
	}
	if s.WiFi.Name != "" {
		lines = set(lines, "wifi.open", strconv.FormatBool(s.WiFi.Open))
	}
	if s.WiFi.Hidden {
		lines = set(lines, "wifi.hidden", "true")
	}
	if keys := splitKeys(s.SSHKey); len(keys) > 1 {
		at := scan(lines)["ssh_key"]
		margin := indent(lines[at.first])
		lines[at.first] = margin + strings.Join(append([]string{"ssh_key: |"}, keys...), "\n  "+margin)
	}
	file = []byte(strings.TrimRight(strings.Join(lines, "\n"), "\n") + "\n")
	var report yamlfile.Report
	Parse(FileName, file, &report)
	if report.Err() != nil {
		return nil, nil, report.Err()
	}
	return file, report.Warnings, nil
}

// set gives a key its value, keeping a comment that follows the old one.
func set(lines []string, key, value string) []string {
	keys := scan(lines)
	if at, found := keys[key]; found {
		head, old, _ := strings.Cut(lines[at.first], ":")
		comment := ""
		// After a bare name or password, a # may be part of it.
		if i := strings.LastIndex(old, " #"); i >= 0 && (matches(`\s*('([^']|'')*'|"[^"]*")\s*`, old[:i]) ||
			key != "wifi.name" && key != "wifi.password" && !strings.ContainsAny(old[:i], `'"`)) {
			comment = old[i:]
		}
		return slices.Replace(lines, at.first, at.end, head+": "+value+comment)
	}
	word, nested := strings.CutPrefix(key, "wifi.")
	if !nested {
		return append(lines, key+": "+value)
	}
	wifi, found := keys["wifi"]
	if !found {
		return append(lines, "wifi:", "  "+word+": "+value)
	}
	margin := indent(lines[wifi.first]) + "  "
	if wifi.end > wifi.first+1 {
		margin = indent(lines[wifi.end-1])
	}
	return slices.Insert(lines, wifi.end, margin+word+": "+value)
}
