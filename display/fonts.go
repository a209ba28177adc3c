package display

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// maxFontFiles bounds the search for a letter that no font has.
const systemFonts, maxFontFiles = "/usr/share/fonts", 400

// spareFonts finds installed fonts for letters that the built-in one lacks.
// They are read from their files a glyph at a time, and never loaded whole.
type spareFonts struct {
	dir   string
	of    map[rune]*sfnt.Font // nil for a letter that none has
	files []*os.File
}

// find looks once through the folder for all the letters that are new.
func (s *spareFonts) find(text string, builtIn *sfnt.Font) {
	var buffer sfnt.Buffer
	var wanted []rune
	for _, r := range text {
		if _, known := s.of[r]; !known && !draws(builtIn, &buffer, r) {
			if s.of == nil {
				s.of = map[rune]*sfnt.Font{}
			}
			s.of[r], wanted = nil, append(wanted, r)
		}
	}
	if len(wanted) == 0 {
		return
	}
	for _, path := range fontFiles(s.dir) {
		wanted = s.take(path, &buffer, wanted)
		if len(wanted) == 0 {
			return
		}
	}
}

// take keeps the font open if it has any of the letters, and returns the rest.
func (s *spareFonts) take(path string, buffer *sfnt.Buffer, wanted []rune) []rune {
	file, err := os.Open(path)
	if err != nil {
		return wanted
	}
	before := len(wanted)
	if collection, err := sfnt.ParseCollectionReaderAt(file); err == nil {
		if f, err := collection.Font(0); err == nil {
			wanted = slices.DeleteFunc(wanted, func(r rune) bool {
				if draws(f, buffer, r) {
					s.of[r] = f
				}
				return s.of[r] != nil
			})
		}
	}
	if len(wanted) == before {
		_ = file.Close()
	} else {
		s.files = append(s.files, file)
	}
	return wanted
}

// draws is false too for a glyph with no outline, such as a colour emoji.
func draws(f *sfnt.Font, buffer *sfnt.Buffer, r rune) bool {
	glyph, err := f.GlyphIndex(buffer, r)
	if err == nil && glyph != 0 {
		_, err = f.LoadGlyph(buffer, glyph, fixed.I(minTextSize), nil)
	}
	return err == nil && glyph != 0
}

// fontFiles puts plain sans-serif faces first: they have the shortest names in their families.
func fontFiles(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if slices.Contains([]string{".ttf", ".otf", ".ttc"}, strings.ToLower(filepath.Ext(path))) {
			paths = append(paths, path)
		}
		return nil
	})
	rank := func(path string) int {
		name := strings.Replace(filepath.Base(path), "-Regular", "", 1)
		if strings.Contains(name, "Sans") {
			return len(name)
		}
		return len(name) + 8
	}
	slices.SortStableFunc(paths, func(a, b string) int { return rank(a) - rank(b) })
	return paths[:min(len(paths), maxFontFiles)]
}

func (s *spareFonts) release() {
	for _, file := range s.files {
		_ = file.Close()
	}
	s.of, s.files = nil, nil
}
