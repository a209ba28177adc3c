package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Prepend returns a file with an item at the head of the list that keys lead to, making whatever is not there yet.
// It adds lines and changes none, unless the way to the list is in brackets. Comments stay in either case. The result is UTF-8.
func Prepend(file []byte, keys []string, item any) ([]byte, error) {
	text := Text(file)
	root, mistake := parse([]byte(text))
	if mistake != nil {
		return nil, errors.New(mistake.cause)
	}
	trimOddSpaces(root)
	var added yaml.Node
	if err := added.Encode(item); err != nil {
		return nil, err
	}
	line, margin, lacking := insertionPoint(root, keys)
	spliced := splice(text, line, margin, nest(lacking, &added))
	if err := graft(root, keys, &added); err != nil {
		return nil, err
	}
	if says(spliced, root) {
		return spliced, nil
	}
	return Encode(withComments(text, root)), nil
}

// Encode writes a value as people write YAML, two spaces to a level.
func Encode(value any) []byte {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(value)
	return text.Bytes()
}

// member finds a key as Decode does.
func member(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if fold(mapping.Content[i].Value) == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

// insertionPoint returns the line of the last key that is there, or -1 for none; how far to indent below it; and the other keys.
func insertionPoint(node *yaml.Node, keys []string) (line, margin int, lacking []string) {
	line, margin = -1, max(node.Column-1, 0)
	for i, name := range keys {
		key, value := member(node, name)
		if key == nil {
			return line, margin, keys[i:]
		}
		node, line, margin = value, key.Line, key.Column+1
		if len(value.Content) > 0 {
			margin = value.Column - 1
		}
	}
	return line, margin, nil
}

func nest(keys []string, item *yaml.Node) *yaml.Node {
	if len(keys) == 0 {
		return &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{item}}
	}
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: keys[0]}, nest(keys[1:], item)}}
}

// splice puts a node after a line, or at the end for -1.
func splice(text string, after, margin int, node *yaml.Node) []byte {
	ending := "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += ending
	}
	lines := slices.Collect(strings.Lines(text))
	if after < 0 || after > len(lines) {
		after = len(lines)
	}
	var added strings.Builder
	for line := range strings.Lines(string(Encode(node))) {
		added.WriteString(strings.Repeat(" ", margin) + strings.TrimSuffix(line, "\n") + ending)
	}
	return []byte(strings.Join(slices.Insert(lines, after, added.String()), ""))
}

func graft(node *yaml.Node, keys []string, item *yaml.Node) error {
	switch {
	case node.Tag == "!!null":
		made := nest(keys, item)
		node.Kind, node.Tag, node.Value, node.Content = made.Kind, "", "", made.Content
	case len(keys) == 0 && node.Kind == yaml.SequenceNode:
		node.Content = slices.Insert(node.Content, 0, item)
	case len(keys) > 0 && node.Kind == yaml.MappingNode:
		if _, value := member(node, keys[0]); value != nil {
			return graft(value, keys[1:], item)
		}
		node.Content = append(node.Content, nest(keys, item).Content...)
	default:
		return fmt.Errorf("line %d is an alias, or not the section or list that belongs there", node.Line)
	}
	return nil
}

func says(file []byte, want *yaml.Node) bool {
	got, mistake := parse(file)
	if mistake != nil {
		return false
	}
	trimOddSpaces(got)
	var a, b any
	return got.Decode(&a) == nil && want.Decode(&b) == nil && reflect.DeepEqual(a, b)
}

// withComments gives a root back the comments that stand apart, before and after it.
func withComments(text string, root *yaml.Node) *yaml.Node {
	var document yaml.Node
	_ = yaml.Unmarshal([]byte(text), &document)
	document.Kind, document.Content = yaml.DocumentNode, []*yaml.Node{root}
	return &document
}
