//go:build pictures

// Package pictures is `make pictures`: it takes real programs through their states, and photographs the console and the screens.
package pictures

import (
	"flag"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
)

var into = flag.String("into", "", "the folder for the pictures; each group of them gets a folder within it")

func TestPictures(t *testing.T) {
	if *into == "" {
		t.Fatal("-into names no folder; run `make pictures`")
	}
	for _, group := range []string{desktop.group, phone.group, darkPhone.group, small.group(), large.group(), sheets} {
		stale, _ := filepath.Glob(filepath.Join(*into, group, "*.png"))
		for _, file := range stale {
			must.Succeed(t, os.Remove(file))
		}
	}
	chromium, seen := startChromium(t), map[string]bool{}
	t.Run("console", func(t *testing.T) {
		b := &browser{t: t, ctx: chromium, seen: seen}
		photographConsole(t, b)
		for _, page := range consolePages(t) {
			if !seen[page] {
				t.Errorf("the console's page %q has no picture; visit it in console_test.go", page)
			}
		}
	})
	t.Run("screens", photographScreens)
	writeIndex(t, &browser{t: t, ctx: chromium})
	t.Logf("Open %s", filepath.Join(*into, "index.html"))
}

// consolePages names the templates that make a whole page.
func consolePages(t *testing.T) (names []string) {
	files, err := filepath.Glob(filepath.Join(rig.Root(t), "internal/hub/console/pages/*.html"))
	must.Succeed(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		must.Succeed(t, err)
		for _, match := range regexp.MustCompile(`define "([^"]+)"[^{]*\{\{-?\s*template "top"`).FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
	}
	if len(names) == 0 {
		t.Fatal("found none of the console's pages")
	}
	return names
}

func create(t *testing.T, group, name string) *os.File {
	t.Helper()
	must.Succeed(t, os.MkdirAll(filepath.Join(*into, group), 0o755))
	file, err := os.Create(filepath.Join(*into, group, name+".png"))
	must.Succeed(t, err)
	return file
}

func save(t *testing.T, group, name string, picture image.Image) {
	t.Helper()
	file := create(t, group, name)
	must.Succeed(t, png.Encode(file, picture))
	must.Succeed(t, file.Close())
}
