package config

import (
	"fmt"
	"strings"
	"unicode"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
)

// Mentions lists as file:line where the configuration's files, as they are now, have a room's former key.
// It gives none of their text, which may hold a password.
func (c *Hub) Mentions(former, present string) (places []string, unread []error) {
	for _, file := range c.Files {
		data, err := yamlfile.Read(file)
		if err != nil {
			unread = append(unread, err)
		}
		for _, line := range MentionsIn(data, former, present) {
			places = append(places, fmt.Sprintf("%s:%d", file, line))
		}
	}
	return places, unread
}

// MentionsIn numbers the lines that have the former key's words, in any spelling, outside a comment line and the present key.
func MentionsIn(file []byte, former, present string) (lines []int) {
	former, present = words(former), words(present)
	for i, line := range strings.Split(yamlfile.Text(file), "\n") {
		text := words(line)
		if strings.Contains(present, former) {
			text = strings.ReplaceAll(text, present, " | ")
		}
		if strings.Contains(text, former) && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			lines = append(lines, i+1)
		}
	}
	return lines
}

// words gives each word a space of its own on either side.
func words(text string) string {
	between := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) }
	return " " + strings.Join(strings.FieldsFunc(caller.RoomKey(text), between), "  ") + " "
}
