package card

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"comstar/internal/platform/yamlfile"
)

func decode(name string, raw []byte) ([]string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, fmt.Errorf("%s:1: %w; save it as UTF-8", name, err)
	}
	if bytes.HasPrefix(text, []byte(`{\rtf`)) {
		return nil, fmt.Errorf("%s:1: this is rich text (RTF); in TextEdit choose Format > Make Plain Text, "+
			"save it as %s, and delete any .rtf copy", name, FileName)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsAny(line, "\x00\uFFFD") {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8; save the file again with that encoding", name, i+1)
		}
	}
	return lines, nil
}

// A span is where a key stands: lines[first:end] hold it and all that is indented under it.
type span struct{ first, end int }

func indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " "))] }

func isContent(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#' && line != "---" && line != "..."
}

// scan finds the top-level keys, and those of wifi as "wifi.name" and so on. It goes
// by lines, since what people type for a password is often not YAML.
func scan(lines []string) map[string]span {
	keys := map[string]span{}
	scanLevel(lines, span{0, len(lines)}, "", keys)
	if wifi, found := keys["wifi"]; found {
		scanLevel(lines, span{wifi.first + 1, wifi.end}, "wifi.", keys)
	}
	return keys
}

func scanLevel(lines []string, within span, prefix string, keys map[string]span) {
	key, first, depth := "", 0, -1
	for i := within.first; i < within.end; i++ {
		if !isContent(lines[i]) {
			continue
		}
		if depth < 0 || len(indent(lines[i])) <= depth {
			word, _, hasColon := strings.Cut(lines[i], ":")
			if !hasColon {
				continue
			}
			key = prefix + strings.ReplaceAll(strings.ToLower(strings.Trim(word, " \t\"'")), "-", "_")
			first, depth = i, len(indent(lines[i]))
		}
		keys[key] = span{first, i + 1}
	}
}

// quoted matches a value in straight quotes that YAML reads as typed, and any comment after it.
const quoted = `('([^']|'')*'|"[^"\\]*")([ \t]+#.*)?`

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// straighten rewrites lines into YAML that means what was typed, and returns the bridge section.
func straighten(name string, lines []string, keys map[string]span, report *yamlfile.Report) (bridge string) {
	for _, at := range keys { // the space after a colon is often missing, or a no-break one
		if head, value, _ := strings.Cut(lines[at.first], ":"); matches(` *[\w-]+`, head) {
			lines[at.first] = head + ": " + strings.TrimSpace(value)
		}
	}
	curly := regexp.MustCompile(`^([^:#]+:[ \t]+)(?:[“”„«](.*)[“”»"]|"(.*)[“”]|[‘’‚](.*)[‘’']|'(.*)[‘’])([ \t]+#.*|[ \t]*)$`)
	for i, line := range lines {
		if m := curly.FindStringSubmatch(line); m != nil && !matches(quoted, strings.TrimSpace(line[len(m[1]):])) {
			lines[i] = m[1] + quote(m[2]+m[3]+m[4]+m[5]) + m[6]
		}
	}
	for _, key := range []string{"wifi.name", "wifi.password"} {
		at, found := keys[key]
		if !found {
			continue
		}
		head, value, _ := strings.Cut(lines[at.first], ":")
		value = strings.Trim(value, " \t")
		mistake := ""
		switch {
		case at.end > at.first+1:
			mistake = "takes one line, and the next is indented as if it went on"
		case value == "" || matches(quoted, value):
			continue
		case matches(`".*"([ \t]+#.*)?`, value):
			mistake = `holds \ or " within double quotes; put it in single quotes, where they stay as typed`
		case matches(`(.*[ \t])?#.*`, value):
			mistake = "holds a # that may start a comment; put the value in single quotes, 'like #this'"
		case matches(`['"“‘].*`, value):
			mistake = "starts with a quote that is not closed at its end; put it in single quotes, and double each ' within"
		}
		if mistake != "" {
			report.Errors = append(report.Errors, fmt.Sprintf("%s:%d: %s %s", name, at.first+1, strings.TrimSpace(head), mistake))
		}
		lines[at.first] = head + ": " + quote(value)
	}
	if at, found := keys["bridge"]; found && at.end > at.first+1 {
		return strings.Repeat("\n", at.first+1) + strings.Join(lines[at.first+1:at.end], "\n") + "\n"
	}
	return ""
}

// Erase returns the file with spaces in place of the ticket and the Wi-Fi
// password, in the same encoding and at the same length.
func Erase(raw []byte) []byte {
	erased := bytes.Clone(raw)
	lines, err := decode("", raw)
	if err != nil {
		return erased
	}
	keys := scan(lines)
	space, low := []byte{' '}, 0
	if bytes.HasPrefix(raw, []byte{0xFF, 0xFE}) {
		space = []byte{' ', 0}
	} else if bytes.HasPrefix(raw, []byte{0xFE, 0xFF}) {
		space, low = []byte{0, ' '}, 1
	}
	line, afterColon, previous := 0, false, byte(0)
	for i := 0; i+len(space) <= len(raw); i += len(space) {
		char := raw[i+low]
		if len(space) == 2 && raw[i+1-low] != 0 {
			char = '?'
		}
		switch {
		case char == '\n' && previous == '\r':
		case char == '\n' || char == '\r':
			line, afterColon = line+1, false
		default:
			for _, at := range []span{keys["ticket"], keys["wifi.password"]} {
				if line < at.end && (line > at.first || line == at.first && afterColon) {
					copy(erased[i:], space)
				}
			}
			afterColon = afterColon || char == ':'
		}
		previous = char
	}
	return erased
}

// BridgeFile is the bridge section, with the time zone unless the section has its own, and the notice file.
func (s Settings) BridgeFile(noticeFile string) []byte {
	lines := strings.Split(s.Bridge, "\n")
	keys, margin := scan(lines), ""
	for _, at := range keys {
		margin = indent(lines[at.first])
	}
	text := s.Bridge + margin + "notice_file: " + quote(noticeFile) + "\n"
	if _, own := keys["time_zone"]; !own && s.TimeZone != "" {
		text += margin + "time_zone: " + quote(s.TimeZone) + "\n"
	}
	return []byte(text)
}
