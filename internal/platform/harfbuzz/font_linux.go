//go:build cgo

package harfbuzz

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct { uint32_t glyph, mask, cluster, private[2]; } info;
typedef struct { int32_t x_advance, y_advance, x_offset, y_offset, private; } position;

// HarfBuzz's stable interface, so that a build needs none of its headers.
#define FUNCTIONS(F) \
	F(void *, blob_create_from_file, const char *) \
	F(const char *, blob_get_data, void *, unsigned *) \
	F(void, blob_destroy, void *) \
	F(void *, face_create, void *, unsigned) \
	F(unsigned, face_get_glyph_count, void *) \
	F(void, face_destroy, void *) \
	F(void *, font_create, void *) \
	F(void, font_set_scale, void *, int, int) \
	F(void, font_destroy, void *) \
	F(void *, buffer_create, void) \
	F(void, buffer_clear_contents, void *) \
	F(void, buffer_add_utf32, void *, const int32_t *, int, unsigned, int) \
	F(void, buffer_set_direction, void *, int) \
	F(void, buffer_guess_segment_properties, void *) \
	F(info *, buffer_get_glyph_infos, void *, unsigned *) \
	F(position *, buffer_get_glyph_positions, void *, unsigned *) \
	F(void, buffer_destroy, void *) \
	F(void, shape, void *, void *, void *, unsigned) \
	F(void *, ot_color_glyph_reference_png, void *, uint32_t)

typedef struct {
	void *font, *buffer, *png;
	info *infos;
	position *positions;
#define FIELD(result, name, ...) result (*name)(__VA_ARGS__);
	FUNCTIONS(FIELD)
} shaper;

// The library stays, because each unloading leaks a little.
static int load(shaper *s) {
	void *library = dlopen("libharfbuzz.so.0", RTLD_LAZY);
	if (!library) return 0;
#define FIND(result, name, ...) if (!(s->name = dlsym(library, "hb_" #name))) return 0;
	FUNCTIONS(FIND)
	return 1;
}

static unsigned open_font(shaper *s, const char *path, int em) {
	void *blob = s->blob_create_from_file(path);
	void *face = s->face_create(blob, 0);
	unsigned glyphs = s->face_get_glyph_count(face);
	s->font = s->font_create(face);
	s->font_set_scale(s->font, em, em);
	s->buffer = s->buffer_create();
	s->face_destroy(face);
	s->blob_destroy(blob);
	return glyphs;
}

static unsigned shape(shaper *s, const int32_t *text, int length, _Bool right_to_left) {
	enum { LTR = 4, RTL = 5 };
	unsigned count;
	s->buffer_clear_contents(s->buffer);
	s->buffer_add_utf32(s->buffer, text, length, 0, length);
	s->buffer_set_direction(s->buffer, right_to_left ? RTL : LTR);
	s->buffer_guess_segment_properties(s->buffer);
	s->shape(s->font, s->buffer, NULL, 0);
	s->infos = s->buffer_get_glyph_infos(s->buffer, &count);
	s->positions = s->buffer_get_glyph_positions(s->buffer, &count);
	return count;
}

static const char *png(shaper *s, uint32_t glyph, unsigned *length) {
	s->blob_destroy(s->png);
	s->png = s->ot_color_glyph_reference_png(s->font, glyph);
	return s->blob_get_data(s->png, length);
}

static void close_font(shaper *s) {
	s->blob_destroy(s->png);
	s->buffer_destroy(s->buffer);
	s->font_destroy(s->font);
}
*/
import "C"

import (
	"fmt"
	"unsafe"
)

// A Font is the first face of a file, which is mapped and not read. It is not safe for concurrent use.
type Font struct{ shaper *C.shaper }

// Open fails if HarfBuzz is not installed, or the file is not a font.
func Open(path string) (*Font, error) {
	f := &Font{new(C.shaper)}
	if C.load(f.shaper) == 0 {
		return nil, missing()
	}
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	if C.open_font(f.shaper, name, Em) == 0 {
		f.Close()
		return nil, fmt.Errorf("open %s: not a readable font", path)
	}
	return f, nil
}

// Shape takes text of one script and direction, and returns its glyphs from the left.
func (f *Font) Shape(text []rune, rightToLeft bool) []Glyph {
	count := C.shape(f.shaper, (*C.int32_t)(unsafe.SliceData(text)), C.int(len(text)), C._Bool(rightToLeft))
	infos, glyphs := unsafe.Slice(f.shaper.infos, count), make([]Glyph, count)
	for i, p := range unsafe.Slice(f.shaper.positions, count) {
		glyphs[i] = Glyph{uint16(infos[i].glyph), int32(p.x_offset), int32(p.y_offset), int32(p.x_advance)}
	}
	return glyphs
}

// PNG is a colour glyph's picture, or empty.
func (f *Font) PNG(glyph uint16) []byte {
	var length C.unsigned
	data := C.png(f.shaper, C.uint32_t(glyph), &length)
	return C.GoBytes(unsafe.Pointer(data), C.int(length))
}

// Close unmaps the file.
func (f *Font) Close() { C.close_font(f.shaper) }
