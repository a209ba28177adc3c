// Package docs holds the manual to the product: its links lead somewhere, its YAML loads and its commands run.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/protocol/terminal"
)

func TestMain(m *testing.M) { rig.Main(m) }

type page struct {
	path, text string
	prose      string // the text without its examples
}

func pages(t *testing.T) (all []page) {
	for _, pattern := range []string{"README.md", "C*.md", "SECURITY.md", "docs/*.md", "docs/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(rig.Root(t), pattern))
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, page{path, string(text), fence.ReplaceAllString(string(text), "")})
		}
	}
	return all
}

func (p page) name() string { return filepath.Base(p.path) }

var fence = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```")

// blocks returns the page's examples in one language.
func (p page) blocks(language string) (texts []string) {
	for _, match := range fence.FindAllStringSubmatch(p.text, -1) {
		if match[2] == language {
			texts = append(texts, strings.ReplaceAll("\n"+match[3], "\n"+match[1], "\n")[1:])
		}
	}
	return texts
}

// find returns the first group of each match outside the examples.
func (p page) find(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.prose, -1) {
		found = append(found, match[1])
	}
	return found
}

func (p page) anchors() (anchors []string) {
	for _, heading := range p.find(`(?m)^#+ (.*)`) {
		anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhereAndEveryPageIsLinked(t *testing.T) {
	t.Parallel()
	all, linked, anchors := pages(t), map[string]bool{}, map[string][]string{}
	for _, p := range all {
		anchors[p.path] = p.anchors()
	}
	for _, p := range all {
		for _, link := range p.find(`\]\(([^):]+)\)`) {
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
				linked[target] = true
			}
			if _, err := os.Stat(target); err != nil || (anchor != "" && !slices.Contains(anchors[target], anchor)) {
				t.Errorf("%s links to %s, which is not there", p.name(), link)
			}
		}
	}
	for _, p := range all[1:] {
		if !linked[p.path] {
			t.Errorf("nothing links to %s", p.name())
		}
	}
}

func TestTheSourceFilesNamedExist(t *testing.T) {
	t.Parallel()
	for _, p := range pages(t) {
		for _, path := range p.find("`((?:internal|cmd|scripts)/[\\w/.-]*|[\\w/]+/\\w+\\.go)`") {
			if _, err := os.Stat(filepath.Join(rig.Root(t), path)); err != nil {
				t.Errorf("%s names %s, which is not there", p.name(), path)
			}
		}
	}
}

func TestEveryTerminalToolIsListed(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(rig.Root(t), "docs", "tools.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range slices.Concat(terminal.Specs(), terminal.HubSpecs()) {
		if !strings.Contains(string(text), "`"+spec.Name+"`") {
			t.Errorf("docs/tools.md does not list %s", spec.Name)
		}
	}
}
