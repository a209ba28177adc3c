package display

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"

	"comstar/internal/platform/harfbuzz"
)

const (
	systemFonts = "/usr/share/fonts"
	// maxFontFiles bounds the search for a letter that no font has, and maxOpenFonts the memory of one text.
	maxFontFiles, maxOpenFonts = 400, 24
	emojiFont, codeFont        = "NotoColorEmoji.ttf", "DejaVuSansMono.ttf"
)

// A fontFile is read a glyph at a time, and never loaded whole.
type fontFile struct {
	*sfnt.Font
	file   *os.File // nil for the built-in font
	shaper *harfbuzz.Font
	tried  bool // to open the shaper
}

// shaping is nil for the built-in font, and where HarfBuzz is not installed.
func (f *fontFile) shaping() *harfbuzz.Font {
	if !f.tried && f.file != nil {
		f.tried = true
		f.shaper, _ = harfbuzz.Open(f.file.Name()) // MissingFonts reports it
	}
	return f.shaper
}

func (f *fontFile) close() {
	if f.shaper != nil {
		f.shaper.Close()
	}
	_ = f.file.Close()
}

// fonts finds installed fonts for the letters that the built-in one lacks.
type fonts struct {
	builtIn *fontFile
	dir     string
	buffer  sfnt.Buffer
	paths   []string             // listed when first needed
	open    map[string]*fontFile // by file name
	of      map[rune]*fontFile   // nil for a letter that none has
}

func (s *fonts) has(f *fontFile, r rune) bool {
	if f == nil {
		return false
	}
	glyph, err := f.GlyphIndex(&s.buffer, r)
	return err == nil && glyph != 0
}

// find looks once through the folder for all the letters that are new.
func (s *fonts) find(text []rune) {
	var wanted []rune
	for _, r := range text {
		if _, known := s.of[r]; known || invisible(r) || s.has(s.builtIn, r) || emojiByDefault(r) && s.has(s.emoji(), r) {
			continue
		}
		if s.of == nil {
			s.of = map[rune]*fontFile{}
		}
		s.of[r], wanted = nil, append(wanted, r)
	}
	if len(wanted) == 0 {
		return
	}
	for _, path := range s.likelyFirst(wanted) {
		name := filepath.Base(path)
		_, inUse := s.open[name]
		f, before := s.named(name), len(wanted)
		wanted = slices.DeleteFunc(wanted, func(r rune) bool {
			if s.has(f, r) {
				s.of[r] = f
			}
			return s.of[r] != nil
		})
		if len(wanted) == 0 {
			return
		}
		if f != nil && !inUse && len(wanted) == before {
			f.close()
			delete(s.open, name)
		}
	}
}

// emoji is nil unless colour emoji can be drawn.
func (s *fonts) emoji() *fontFile {
	if f := s.named(emojiFont); f != nil && f.shaping() != nil {
		return f
	}
	return nil
}

// named is nil if that font is missing or unreadable, or too many are open.
func (s *fonts) named(name string) *fontFile {
	if f, known := s.open[name]; known || len(s.open) >= maxOpenFonts {
		return f
	}
	at := slices.IndexFunc(s.list(), func(path string) bool { return filepath.Base(path) == name })
	if at < 0 {
		return nil
	}
	f, err := openFont(s.paths[at])
	if err != nil {
		s.paths = slices.Delete(s.paths, at, at+1)
		return nil
	}
	if s.open == nil {
		s.open = map[string]*fontFile{}
	}
	s.open[name] = f
	return f
}

func openFont(path string) (*fontFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &fontFile{file: file}
	collection, err := sfnt.ParseCollectionReaderAt(file)
	if err == nil {
		f.Font, err = collection.Font(0)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (s *fonts) list() []string {
	if s.paths == nil {
		s.paths = []string{}
		_ = filepath.WalkDir(s.dir, func(path string, _ fs.DirEntry, _ error) error {
			if slices.Contains([]string{".ttf", ".otf", ".ttc"}, strings.ToLower(filepath.Ext(path))) {
				s.paths = append(s.paths, path)
			}
			return nil
		})
	}
	return s.paths
}

// likelyFirst orders the fonts that have outlines: Noto's for the letters' own scripts, then the broad ones, and then
// plain sans-serif faces, which have the shortest names in their families.
func (s *fonts) likelyFirst(letters []rune) []string {
	var best []string
	for script, table := range unicode.Scripts {
		if slices.ContainsFunc(letters, func(r rune) bool { return unicode.Is(table, r) }) {
			best = append(best, "NotoSans"+strings.ReplaceAll(script, "_", "")+"-Regular.ttf")
		}
	}
	slices.Sort(best)
	best = append(best, "DejaVuSans.ttf", "NotoSansCJK-Regular.ttc")
	rank := func(path string) int {
		name := filepath.Base(path)
		if at := slices.Index(best, name); at >= 0 {
			return at - len(best)
		}
		if strings.Contains(name, "Sans") {
			return len(strings.Replace(name, "-Regular", "", 1))
		}
		return len(name) + 8
	}
	paths := slices.DeleteFunc(slices.Clone(s.list()), func(path string) bool { return filepath.Base(path) == emojiFont })
	slices.SortStableFunc(paths, func(a, b string) int { return rank(a) - rank(b) })
	return paths[:min(len(paths), maxFontFiles)]
}

// choose picks one font for a letter and its marks, which find has seen.
func (s *fonts) choose(cluster []rune, look style) *fontFile {
	base := cluster[0]
	switch {
	case isEmoji(cluster) && s.has(s.emoji(), base):
		return s.emoji()
	case look&code != 0 && base < unicode.MaxLatin1 && s.has(s.named(codeFont), base):
		return s.named(codeFont)
	case s.of[base] != nil:
		return s.of[base]
	}
	for _, mark := range cluster[1:] {
		if s.has(s.of[mark], base) {
			return s.of[mark]
		}
	}
	return s.builtIn
}

// MissingFonts names the Debian packages without which some scripts or emoji are drawn wrongly, or as boxes.
func MissingFonts() []string {
	installed := fonts{dir: systemFonts}
	defer installed.release()
	return installed.missing()
}

func (s *fonts) missing() (packages []string) {
	shaped := true
	for name, file := range map[string]string{
		"fonts-dejavu-core": "DejaVuSans.ttf", "fonts-noto-core": "NotoSansDevanagari-Regular.ttf",
		"fonts-noto-cjk": "NotoSansCJK-Regular.ttc", "fonts-noto-color-emoji": emojiFont,
	} {
		if f := s.named(file); f == nil {
			packages = append(packages, name)
		} else if f.shaping() == nil {
			shaped = false
		}
	}
	if !shaped {
		packages = append(packages, "libharfbuzz0b")
	}
	slices.Sort(packages)
	return packages
}

func (s *fonts) release() {
	for _, f := range s.open {
		f.close()
	}
	*s = fonts{builtIn: s.builtIn, dir: s.dir}
}
