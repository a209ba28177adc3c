package media

import (
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"comstar/internal/hub/fetch"
	"comstar/internal/platform/hint"
)

const (
	maxPlaylist = 256 << 10 // bytes
	maxEntries  = 1000
	byteOrder   = "\ufeff"
)

var plsLine = regexp.MustCompile(`(?i)^(file|title)(\d+)\s*=\s*(.*)`)

type entry struct{ url, title string }

// readPlaylist reads M3U or PLS, and leaves out the entries that are not on the web.
func readPlaylist(content io.Reader, base *url.URL) (entries []entry, _ error) {
	data, err := io.ReadAll(io.LimitReader(content, maxPlaylist+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxPlaylist {
		return nil, hint.Add(fmt.Errorf("it is over %d KiB", maxPlaylist>>10), "use a shorter one")
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(data), byteOrder))
	if strings.Contains(text, "#EXT-X-") {
		return nil, refuse("HLS")
	}
	parse := parseM3U
	if strings.HasPrefix(strings.ToLower(text), "[playlist]") {
		parse = parsePLS
	}
	listed := parse(strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' }))
	if len(listed) > maxEntries {
		return nil, hint.Add(fmt.Errorf("it has over %d entries", maxEntries), "use a shorter one")
	}
	for _, e := range listed {
		if address := resolve(base, e.url); fetch.IsURL(address) {
			entries = append(entries, entry{address, tidy(e.title)})
		}
	}
	if len(entries) == 0 {
		return nil, hint.New("it lists no http or https URL", "check the playlist")
	}
	return entries, nil
}

// resolve also takes a file's name as a player saves it, with backslashes and nothing escaped.
func resolve(base *url.URL, reference string) string {
	reference = strings.ReplaceAll(reference, `\`, "/")
	u, err := base.Parse(reference)
	if err != nil {
		u = base.ResolveReference(&url.URL{Path: reference})
	}
	return u.String()
}

func parseM3U(lines []string) (entries []entry) {
	title := ""
	for _, line := range lines {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "#EXTINF:"):
			_, title, _ = strings.Cut(line[strings.LastIndex(line, `="`)+1:], ",") // attributes may come first
		case line != "" && line[0] != '#':
			entries, title = append(entries, entry{line, title}), ""
		}
	}
	return entries
}

func parsePLS(lines []string) (entries []entry) {
	var numbers []string
	titles := map[string]string{}
	for _, line := range lines {
		switch match := plsLine.FindStringSubmatch(strings.TrimSpace(line)); {
		case match == nil || match[3] == "":
		case strings.EqualFold(match[1], "file"):
			entries, numbers = append(entries, entry{url: match[3]}), append(numbers, match[2])
		default:
			titles[match[2]] = match[3]
		}
	}
	for i, number := range numbers {
		entries[i].title = titles[number]
	}
	return entries
}
