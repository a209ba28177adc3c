// Package yamlfile reads the YAML that people write into structs, and reports
// every mistake with its file and line.
//
// A field's key is its yaml tag; in a file, letter case does not count and - is
// like _. A string field gets its text as typed, so 0123 and on stay words.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on one file.
const (
	maxSize  = 1 << 20
	maxNodes = 200_000 // with aliases expanded
	maxText  = 2 << 20 // likewise
	maxDepth = 32
)

// Entries is a mapping with the user's own keys, in the order written.
type Entries[T any] []Entry[T]

// An Entry is one of Entries.
type Entry[T any] struct {
	Key   string
	Value T
	At    At
}

func (Entries[T]) isEntries() {}

// Names is a list in which a single name needs no brackets.
type Names []string

// Lenient is embedded in a struct whose file other programs read too: unknown keys are ignored.
type Lenient struct{}

func (Lenient) isLenient() {}

// Load reads a file into the struct that into points to. It returns false if
// nothing could be read; lesser mistakes leave their fields unset.
func (r *Report) Load(path string, into any) bool {
	data, err := Read(path)
	if err != nil {
		r.Errors = append(r.Errors, fmt.Sprintf("%s: cannot be read: %s", path, errors.Unwrap(err)))
		return false
	}
	return r.Decode(path, data, into)
}

// Read returns a file for Decode, reading no more than Decode would refuse.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxSize+1))
}

// Decode is Load for a file that is already in memory.
func (r *Report) Decode(path string, data []byte, into any) bool {
	top := At{File: path, report: r}
	r.Files = append(r.Files, path)
	if len(data) > maxSize {
		top.Errorf("", "the file is larger than 1 MiB")
		return false
	}
	root, mistake := parse(data)
	if odd := misplacedSpace(data, root); odd != nil {
		mistake = odd
	}
	if mistake != nil {
		top.Line = mistake.line
		top.Errorf("", "%s", mistake.cause)
		return false
	}
	trimOddSpaces(root)
	d := decoder{top: top}
	return d.decode(root, reflect.ValueOf(into).Elem(), "the file", 0)
}

// A syntaxError keeps a whole file from being read.
type syntaxError struct {
	line  int
	cause string
}

// parse returns the file's one document, which is an empty mapping if there is none.
func parse(data []byte) (*yaml.Node, *syntaxError) {
	var document, second yaml.Node
	parser := yaml.NewDecoder(bytes.NewReader(data))
	err := parser.Decode(&document)
	if err == nil {
		err = parser.Decode(&second)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		var line int
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		if _, scanErr := fmt.Sscanf(cause, "line %d:", &line); scanErr == nil {
			_, cause, _ = strings.Cut(cause, ": ")
		}
		if strings.HasPrefix(cause, "unknown anchor") { // the parser repeats the value, which may be a password
			return nil, &syntaxError{line, "not valid YAML: a value starts with *, and no anchor has its name; put it in quotes"}
		}
		return nil, &syntaxError{line, "not valid YAML: " + cause + "; " + advice(data, line)}
	}
	if len(second.Content) > 0 && second.Content[0].Tag != "!!null" {
		return nil, &syntaxError{second.Line, "a second YAML document starts here; remove the ---"}
	}
	if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
		return document.Content[0], nil
	}
	return &yaml.Node{Kind: yaml.MappingNode}, nil
}

// advice says how to fix a syntax error. The parser's line may be the one before the mistake.
func advice(data []byte, line int) string {
	lines := strings.Split(Text(data), "\n")
	for _, text := range lines[min(max(line-1, 0), len(lines)):min(line+1, len(lines))] {
		text = strings.TrimLeft(text, " ")
		switch {
		case strings.HasPrefix(text, "\t"):
			return "a line is indented with a tab; indent with spaces"
		case strings.HasPrefix(text, "```"):
			return "remove the ``` lines, which belong to the page that this was copied from"
		case strings.Contains(text, "："):
			return "a line has a full-width colon (：); after a key, type : and a space"
		}
	}
	return "save it as UTF-8, indent with spaces, and quote text that holds : or #"
}

// Text reads UTF-8, or UTF-16 with its byte order mark, as the parser does.
func Text(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(text)
}
