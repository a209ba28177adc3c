package toolform

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ErrTooLarge comes with a form that takes only JSON.
var ErrTooLarge = errors.New("the form would have over 1 MiB of fields; give the arguments as JSON")

// A Field is the entry of one value. Its controls are named by a prefix and its Path:
//
//	arg.PATH   what is typed or chosen; json.PATH for JSON
//	as.PATH    the label of its way
//	has.PATH   the id of each entry, and an empty one
//	key.PATH   the name of an object's entry
//
// A button named "add" or "remove" has a path as its value.
type Field struct {
	Way
	Ways []Way

	Name        string // of a property
	Where       string // in words, such as "edits 2 oldText"
	Path        string
	Description string
	Default     string
	Required    bool
	Secret      bool
	Entered     string

	Fields  []*Field // of an object
	Entries []*Field // of a list, or an object's with names of their own
	Grows   bool     // it can take one more entry
	ID      string   // of an entry
	Keyed   bool     // it is an entry with a name
	Key     string

	Cost int // of a whole form: about the bytes of its page
}

type builder struct {
	resolver
	schema Schema
	posted url.Values
}

// Form returns the fields as these posted values leave them. With none, it is a new form.
func (s Schema) Form(posted url.Values) (*Field, error) {
	b := builder{resolver{root: s.root}, s, posted}
	root := &Field{Required: true, Where: "the arguments"}
	b.fill(root, s.root, 0)
	root.Cost = b.cost
	if !b.spent() {
		return root, nil
	}
	root = &Field{Way: asJSON, Ways: []Way{asJSON}, Required: true, Where: root.Where, Entered: posted.Get("json."), Cost: b.cost}
	if posted.Get("as.") == asJSON.Label {
		return root, nil
	}
	return root, ErrTooLarge
}

// fill completes a field, and reports whether any value fits its schema.
func (b *builder) fill(f *Field, schema any, depth int) bool {
	shapes := b.shapes(schema, 0)
	if f.Ways = b.ways(shapes, f.Required); len(f.Ways) == 0 && depth > 0 {
		return false
	}
	b.describe(f, shapes)
	f.Ways = offered(f, depth)
	chosen := slices.IndexFunc(f.Ways, func(w Way) bool { return w.Label == b.posted.Get("as."+f.Path) })
	f.Way = f.Ways[max(0, chosen)]
	f.Description = fmt.Sprintf("%.2000s", cmp.Or(f.Description, textOf(f.shape["description"])))
	f.Secret = f.Secret || (f.Kind == Text && secretName.MatchString(f.Name))
	f.Entered = strings.ReplaceAll(b.posted.Get(f.Control()), "\r\n", "\n") // as browsers send a line break
	if f.Kind == Choice && f.Required && len(f.Choices) == 1 {
		f.Entered = f.Choices[0].JSON
	}
	b.cost += fieldCost + 5*len(f.Path) + len(f.Description) + len(f.Default) + len(textOf(f.shape["pattern"])) + smallCost*len(f.Ways)
	switch f.Kind {
	case Object:
		b.addProperties(f, depth)
		b.addEntries(f, depth)
	case List:
		b.addEntries(f, depth)
	default:
	}
	return true
}

// secretName is for the many servers that do not mark a secret.
var secretName = regexp.MustCompile(`(?i)(password|passphrase|passcode|secret|(api|private|secret).?key|` +
	`(access|auth|api|bearer|refresh).?token|^token|^pin)$`)

func (b *builder) describe(f *Field, shapes []node) {
	for _, shape := range shapes {
		f.Description = cmp.Or(f.Description, textOf(shape["description"]))
		f.Secret = f.Secret || shape["writeOnly"] == true || shape["format"] == "password"
		if value := shape["default"]; value != nil && f.Default == "" {
			f.Default = cmp.Or(textOf(value), b.encode(value))
		}
	}
}

func offered(f *Field, depth int) []Way {
	switch {
	case depth == 0 && len(f.Ways) == 1 && f.Ways[0].Kind == JSON: // a tool that names no arguments
		return []Way{{Label: "fields", Kind: Object}, asJSON}
	case depth == 0:
		return append(slices.DeleteFunc(f.Ways, func(w Way) bool { return w.Kind == JSON }), asJSON)
	case depth > maxDepth:
		return []Way{asJSON}
	case f.Ways[0].Kind != Object && (f.Ways[0].Kind != List || count(f.Ways[0].shape["minItems"]) == 0 || !f.Required):
		return f.Ways
	case !f.Required:
		return slices.Insert(f.Ways, 0, leftOut)
	case len(f.Ways) > 1:
		return slices.Insert(f.Ways, 0, unchosen)
	}
	return f.Ways
}

// Control is the name of the control that holds what is entered.
func (f *Field) Control() string {
	if f.Kind == JSON {
		return "json." + f.Path
	}
	return "arg." + f.Path
}

func (f *Field) child(step, words string) *Field {
	if f.Path == "" {
		return &Field{Path: step, Where: words, Secret: f.Secret}
	}
	return &Field{Path: f.Path + "/" + step, Where: f.Where + " › " + words, Secret: f.Secret}
}

func (b *builder) addProperties(f *Field, depth int) {
	schemas, required := node{}, map[string]bool{}
	for _, name := range listOf(f.shape["required"]) {
		schemas[textOf(name)], required[textOf(name)] = f.shape["additionalProperties"], true
	}
	properties, _ := f.shape["properties"].(node)
	maps.Copy(schemas, properties)
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		if b.spent() {
			return
		}
		property := f.child(cmp.Or(url.QueryEscape(name), "%"), name)
		property.Name, property.Required = name, required[name]
		property.Secret = property.Secret || (depth == 0 && b.schema.listing.Secret(name))
		if b.fill(property, schemas[name], depth+1) {
			f.Fields = append(f.Fields, property)
		}
	}
	slices.SortStableFunc(f.Fields, func(a, b *Field) int { return cmp.Compare(a.rank(), b.rank()) })
}

// rank puts first what must be filled in, and last what the runtime adds to every side effect.
func (f *Field) rank() int {
	switch {
	case f.Required:
		return 0
	case f.Path == "idempotency_key" || f.Path == "repeat_of":
		return 2
	}
	return 1
}

func (b *builder) addEntries(f *Field, depth int) {
	for _, id := range b.entryIDs(f, depth) {
		schema := f.nextSchema()
		if schema == false || b.spent() {
			break
		}
		entry := f.child("#"+id, "entry "+strconv.Itoa(len(f.Entries)+1))
		entry.ID, entry.Required, entry.Keyed, entry.Key = id, true, f.Kind == Object, b.posted.Get("key."+entry.Path)
		if !b.fill(entry, schema, depth+1) {
			return
		}
		f.Entries = append(f.Entries, entry)
	}
	f.Grows = len(b.shapes(f.nextSchema(), 0)) > 0
}

// nextSchema is that of one more entry.
func (f *Field) nextSchema() any {
	switch first := listOf(f.shape["prefixItems"]); {
	case f.Kind == Object:
		return cmp.Or(namedValues(f.shape), any(false))
	case f.shape["maxItems"] != nil && len(f.Entries) >= count(f.shape["maxItems"]):
		return false
	case len(f.Entries) < len(first):
		return first[len(f.Entries)]
	}
	return f.shape["items"]
}

// entryIDs carries out "add" and "remove". An entry keeps its id while others come and go, and so do its controls.
func (b *builder) entryIDs(f *Field, depth int) (ids []string) {
	posted, drawn := b.posted["has."+f.Path]
	last := 0
	for _, id := range posted {
		if n := count(id); n > last {
			last = n
			if b.posted.Get("remove") != f.child("#"+strconv.Itoa(n), "").Path {
				ids = append(ids, strconv.Itoa(n))
			}
		}
	}
	more := 0
	switch {
	case slices.Contains(b.posted["add"], f.Path):
		more = 1
	case drawn || !f.Required || f.Kind != List:
	case depth == 1:
		more = max(1, count(f.shape["minItems"]))
	default:
		more = count(f.shape["minItems"])
	}
	for i := range min(more, maxCost/fieldCost+1) {
		ids = append(ids, strconv.Itoa(last+1+i))
	}
	return ids
}

// OneLine reports whether a text is known to have no line break.
func (f *Field) OneLine() bool {
	brief := f.Secret || f.shape["format"] != nil || f.Path == "room" || f.rank() == 2
	return brief && !strings.Contains(f.Entered, "\n")
}

// Bound returns a number's "minimum" or "maximum" if a browser can count whole steps from it.
func (f *Field) Bound(keyword string) string {
	read := readNumber
	if f.Kind == Integer {
		read = readInteger
	}
	bound, _ := read(encode(f.shape[keyword]))
	return bound
}

// Rules says in words what the tool will check.
func (f *Field) Rules() string {
	if strings.Contains(f.Description, "from "+encode(f.shape["minimum"])+" to "+encode(f.shape["maximum"])) {
		return "" // as comstar's own tools say it
	}
	var rules []string
	for _, rule := range [][2]string{
		{"minimum", "at least %"},
		{"exclusiveMinimum", "over %"},
		{"maximum", "at most %"},
		{"exclusiveMaximum", "under %"},
		{"multipleOf", "a multiple of %"},
		{"minLength", "a length of at least %"},
		{"maxLength", "a length of at most %"},
		{"format", "written as %"},
		{"pattern", "matching %"},
		{"minItems", "% or more entries"},
		{"maxItems", "% or fewer entries"},
	} {
		// Some generators give every integer JavaScript's own bounds.
		if value := f.shape[rule[0]]; value != nil && !strings.HasSuffix(encode(value), "9007199254740991") {
			rules = append(rules, strings.Replace(rule[1], "%", cmp.Or(textOf(value), encode(value)), 1))
		}
	}
	text := strings.Join(rules, ", ")
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}
