package yamlfile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// isOdd reports whether r looks like a space or like nothing, while YAML takes it for a letter.
// Such characters come with text pasted from a web page or a word processor.
func isOdd(r rune) bool { return r > unicode.MaxASCII && unicode.In(r, unicode.Zs, unicode.Cf) }

// asSeen is text as its writer saw it.
func asSeen(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case !isOdd(r):
			return r
		case unicode.Is(unicode.Zs, r):
			return ' '
		}
		return -1
	}, text)
}

// misplacedSpace names an odd character that makes the file mean something other than it seems to.
// Root is what the file was parsed into, or nil if it could not be.
func misplacedSpace(data []byte, root *yaml.Node) *syntaxError {
	text := Text(data)
	if !strings.ContainsFunc(text, isOdd) {
		return nil
	}
	seen, mistake := parse([]byte(asSeen(text)))
	if mistake != nil || (root != nil && alike(root, seen)) {
		return nil
	}
	at := likeliestOdd(text)
	r, _ := utf8.DecodeRuneInString(text[at:])
	what := "an invisible character (%U) is here; delete it"
	if unicode.Is(unicode.Zs, r) {
		what = "a no-break or other special space (%U) is here, which YAML does not take for a space; type an ordinary one"
	}
	return &syntaxError{1 + strings.Count(text[:at], "\n"), fmt.Sprintf(what, r)}
}

// alike reports whether two trees have one shape and the same words.
func alike(a, b *yaml.Node) bool {
	words := func(n *yaml.Node) []string { return strings.Fields(asSeen(n.Value)) }
	return a.Kind == b.Kind && slices.Equal(words(a), words(b)) && slices.EqualFunc(a.Content, b.Content, alike)
}

// likeliestOdd is the offset of the first odd character that stands where YAML wants a space, or else of the first.
func likeliestOdd(text string) int {
	before := '\n' // the last character that is neither a space nor odd
	for at, r := range text {
		switch {
		case isOdd(r) && (strings.ContainsRune("\n:-,[]{}'\"", before) || strings.HasPrefix(text[at+utf8.RuneLen(r):], "#")):
			return at
		case !isOdd(r) && r != ' ':
			before = r
		}
	}
	return strings.IndexFunc(text, isOdd)
}

// trimOddSpaces drops odd characters from the ends of unquoted keys and values, as YAML drops spaces.
func trimOddSpaces(node *yaml.Node) {
	for _, child := range node.Content {
		trimOddSpaces(child)
	}
	if node.Kind != yaml.ScalarNode || node.Style != 0 {
		return
	}
	trimmed := strings.TrimFunc(node.Value, func(r rune) bool { return r == ' ' || isOdd(r) })
	if trimmed != node.Value {
		node.Value, node.Tag = trimmed, ""
		node.Tag = node.ShortTag() // what is left may be null, or a number
	}
}
