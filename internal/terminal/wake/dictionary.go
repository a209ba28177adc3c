package wake

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"comstar/internal/platform/hint"
)

const modelDir = "/usr/share/pocketsphinx/model/en-us/"

// dictionary holds the phrase's words alone: the whole one would cost the child 20 MB.
func (c Config) dictionary() ([]byte, error) {
	words := c.words()
	given := map[string]string{"comstar": "K AA M S T AA R"}
	for _, entry := range c.Pronunciations {
		given[strings.ToLower(entry.Key)] = strings.ToUpper(strings.Join(strings.Fields(entry.Value), " "))
	}
	file, err := os.Open(modelDir + "cmudict-en-us.dict")
	if err != nil {
		return nil, hint.Add(fmt.Errorf("read the speech model: %w", err), "install the package pocketsphinx-en-us")
	}
	defer file.Close()
	listed := map[string]string{}
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		head := lines.Bytes()[:max(0, bytes.IndexAny(lines.Bytes(), " ("))] // word(2) is a second way to say it
		if i := slices.IndexFunc(words, func(word string) bool { return word == string(head) }); i >= 0 {
			listed[words[i]] += lines.Text() + "\n"
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("read the speech model: %w", err)
	}
	var text []byte
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		switch {
		case given[word] != "":
			text = fmt.Appendln(text, word, given[word])
		case listed[word] != "":
			text = append(text, listed[word]...)
		default:
			return nil, hint.Add(fmt.Errorf("the word %q is not in the English dictionary", word),
				"give its sounds under pronunciations, as in `comstar: K AA M S T AA R`")
		}
	}
	return text, nil
}
