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
	if len(data) > maxSize {
		top.Errorf("", "the file is larger than 1 MiB")
		return false
	}
	var document, second yaml.Node
	parser := yaml.NewDecoder(bytes.NewReader(data))
	err := parser.Decode(&document)
	if err == nil {
		err = parser.Decode(&second)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		if _, scanErr := fmt.Sscanf(cause, "line %d:", &top.Line); scanErr == nil {
			_, cause, _ = strings.Cut(cause, ": ")
		}
		top.Errorf("", "not valid YAML: %s; save it as UTF-8, indent with spaces, and quote text that holds : or #", cause)
		return false
	}
	if len(second.Content) > 0 && second.Content[0].Tag != "!!null" {
		top.Line = second.Line
		top.Errorf("", "a second YAML document starts here; remove the ---")
		return false
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
		root = document.Content[0]
	}
	d := decoder{top: top}
	return d.decode(root, reflect.ValueOf(into).Elem(), "the file", 0)
}
