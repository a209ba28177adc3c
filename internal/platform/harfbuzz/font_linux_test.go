//go:build cgo

package harfbuzz

import (
	"bytes"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"
)

const emoji = "/usr/share/fonts/truetype/noto/NotoColorEmoji.ttf"

func mapped(t *testing.T, name string) bool {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Contains(maps, []byte(name))
}

func TestAFontIsMappedOnlyWhileOpen(t *testing.T) {
	f, err := Open(emoji)
	if err != nil {
		t.Fatal(err)
	}
	if glyphs := f.Shape([]rune("🇯🇵"), false); len(glyphs) != 1 || !bytes.HasPrefix(f.PNG(glyphs[0].ID), []byte("\x89PNG")) {
		t.Errorf("a flag is %v, or has no picture", glyphs)
	}
	if len(f.Shape(nil, true)) > 0 || len(f.PNG(0xffff)) > 0 {
		t.Error("something came of nothing")
	}
	if !mapped(t, emoji) {
		t.Error("it is not mapped")
	}
	if f.Close(); mapped(t, emoji) {
		t.Error("it is still mapped")
	}
	for _, path := range []string{"harfbuzz.go", "absent.ttf"} {
		if _, err := Open(path); err == nil {
			t.Errorf("%s opens", path)
		}
	}
}

func anonymousKiB(b *testing.B) (kib float64) {
	debug.FreeOSMemory()
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		b.Fatal(err)
	}
	return kib
}

// BenchmarkOpenAndClose also reports what each round leaves behind, which should fall towards 0 as the rounds rise.
func BenchmarkOpenAndClose(b *testing.B) {
	before := anonymousKiB(b)
	for b.Loop() {
		f, err := Open(emoji)
		if err != nil {
			b.Fatal(err)
		}
		f.PNG(f.Shape([]rune("👍🏽"), false)[0].ID)
		f.Close()
	}
	b.ReportMetric((anonymousKiB(b)-before)*1024/float64(b.N), "B-kept/op")
}
