package yamlfile

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

type decoder struct {
	text  int
	top   At
	nodes int
}

func (d *decoder) at(node *yaml.Node) At {
	at := d.top
	at.Line = node.Line
	return at
}

// refuse never quotes the value, which may be a secret.
func (d *decoder) refuse(node *yaml.Node, name, takes string) bool {
	d.at(node).Errorf("", "%s takes %s", name, takes)
	return false
}

func (d *decoder) within(depth int) bool {
	d.nodes++
	if d.nodes > maxNodes || depth > maxDepth {
		d.top.Errorf("", "the file is nested or aliased too deeply")
		return false
	}
	return true
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, name string, depth int) bool {
	if !d.within(depth) {
		return false
	}
	d.text += len(node.Value)
	if d.text > maxText {
		d.top.Errorf("", "the file holds over 2 MiB of text with its aliases expanded")
		return false
	}
	if node.Kind == yaml.AliasNode {
		return d.decode(node.Alias, into, name, depth+1)
	}
	_, entries := into.Interface().(interface{ isEntries() })
	switch kind := into.Kind(); {
	case into.Type() == reflect.TypeFor[Raw]() && node.Tag != "!!null":
		into.Set(reflect.ValueOf(Raw{d.top, node, name}))
		return true
	case node.Tag == "!!null" && kind == reflect.Struct:
		return d.object(&yaml.Node{Line: node.Line}, into, depth)
	case node.Tag == "!!null" && (kind != reflect.String || node.Value == ""):
		return true
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.decode(node, into.Elem(), name, depth)
	case (entries || kind == reflect.Struct) && node.Kind != yaml.MappingNode:
		return d.refuse(node, name, "keys and values, such as `key: value`")
	case kind == reflect.Struct:
		return d.object(node, into, depth)
	case entries:
		d.pairs(node, depth, strings.TrimSpace, func(key string, keyNode, value *yaml.Node) {
			entry := reflect.New(into.Type().Elem()).Elem()
			entry.Field(0).SetString(key)
			entry.Field(2).Set(reflect.ValueOf(d.at(keyNode)))
			if d.decode(value, entry.Field(1), key, depth+1) {
				into.Set(reflect.Append(into, entry))
			}
		})
		return true
	case into.Type() == reflect.TypeFor[Names]() && node.Kind == yaml.ScalarNode && !strings.Contains(node.Value, ","):
		into.Set(reflect.ValueOf(Names{node.Value}))
		return true
	case kind == reflect.Slice && node.Kind != yaml.SequenceNode:
		return d.refuse(node, name, "a list, such as [a, b]")
	case kind == reflect.Slice:
		into.Set(reflect.MakeSlice(into.Type(), 0, len(node.Content)))
		for _, child := range node.Content {
			if item := reflect.New(into.Type().Elem()).Elem(); d.decode(child, item, "each of "+name, depth+1) {
				into.Set(reflect.Append(into, item))
			}
		}
		return true
	case node.Kind != yaml.ScalarNode:
		return d.refuse(node, name, "a single value; quote it if it starts with { or [")
	}
	if takes := scalar(node.Value, into); takes != "" {
		return d.refuse(node, name, takes)
	}
	return true
}

func (d *decoder) object(node *yaml.Node, into reflect.Value, depth int) bool {
	at := d.at(node)
	at.keys, at.bad = map[string]int{}, map[string]bool{}
	fields := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(into.Type()) {
		if key := field.Tag.Get("yaml"); key != "" {
			fields[key] = into.FieldByIndex(field.Index)
		} else if field.Type == reflect.TypeFor[At]() && field.IsExported() {
			into.FieldByIndex(field.Index).Set(reflect.ValueOf(at))
		}
	}
	_, lenient := into.Interface().(interface{ isLenient() })
	d.pairs(node, depth, fold, func(key string, keyNode, value *yaml.Node) {
		if field, known := fields[key]; known {
			at.keys[key] = keyNode.Line
			at.bad[key] = !d.decode(value, field, key, depth+1)
		} else if !lenient && !d.top.report.Lenient {
			// Without a space after its colon, a key holds its value too.
			key, _, _ = strings.Cut(key, ":")
			nearest := Nearest(key, slices.Sorted(maps.Keys(fields)))
			d.at(keyNode).Errorf("", "unknown key %+.64q; the nearest known key is `%s: `", key, nearest)
		}
	})
	for key, field := range fields { // a section left out still knows where to report
		if !at.Has(key) && field.Kind() == reflect.Struct {
			d.object(&yaml.Node{Line: node.Line}, field, depth+1)
		}
	}
	return true
}

// pairs visits a mapping's keys, and then those that it merges in with <<.
func (d *decoder) pairs(node *yaml.Node, depth int, fold func(string) string, visit func(key string, keyNode, value *yaml.Node)) {
	seen := map[string]int{}
	for sources, merged := []*yaml.Node{node}, false; len(sources) > 0 && d.within(depth); sources, merged = sources[1:], true {
		source := sources[0]
		switch source.Kind {
		case yaml.AliasNode:
			sources = append(sources, source.Alias)
			continue
		case yaml.SequenceNode:
			sources = append(sources, source.Content...)
			continue
		}
		for pair := range slices.Chunk(source.Content, 2) {
			switch key := fold(pair[0].Value); {
			case !d.within(depth):
				return
			case pair[0].Tag == "!!merge":
				sources = append(sources, pair[1])
			case seen[key] == 0:
				seen[key] = pair[0].Line
				visit(key, pair[0], pair[1])
			case !merged:
				d.at(pair[0]).Errorf("", "%.64q is given twice; the first is on line %d", key, seen[key])
			}
		}
	}
}

// scalar sets into from text, or says what it takes.
func scalar(text string, into reflect.Value) (takes string) {
	word := strings.ToLower(strings.TrimSpace(text))
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Type() == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(strings.ReplaceAll(word, " ", ""))
		if err != nil || duration < 0 {
			return "a time with its unit, such as 500ms, 30s, 10m or 48h"
		}
		into.SetInt(int64(duration))
	case into.Kind() == reflect.Bool:
		i := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, word)
		if i < 0 {
			return "true or false"
		}
		into.SetBool(i%2 == 1)
	case into.CanInt():
		number, err := strconv.ParseInt(word, 10, 32)
		if err != nil {
			return "a whole number, in digits alone"
		}
		into.SetInt(number)
	default:
		number, err := strconv.ParseFloat(word, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return "a number, such as 0.5"
		}
		into.SetFloat(number)
	}
	return ""
}

// fold gives a key the form in which it is compared.
func fold(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
}
