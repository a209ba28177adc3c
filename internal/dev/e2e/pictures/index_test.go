//go:build pictures

package pictures

import (
	"fmt"
	"html/template"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"comstar/internal/dev/must"
)

// The folders that the index leaves out.
const sheets, manual = "sheets", "manual"

const sheetWidth, perSheet = 1920, 12

type group struct {
	Name     string
	Columns  int
	Pictures []string
}

var album = template.Must(template.New("").Parse(`<!doctype html>
<meta charset="utf-8">
<title>comstar's pictures</title>
<style>
  body { margin: 12px; background: #555; color: #fff; font: 16px sans-serif }
  a { color: inherit }
  div { display: grid; gap: 12px }
  figure { margin: 0; max-height: 1100px; overflow: hidden }
  img { display: block; max-width: 100% }
</style>
{{if gt (len .) 1}}<p>{{range .}}<a href="#{{.Name}}">{{.Name}}</a> · {{end}}Click a picture to see all of it.</p>{{end}}
{{range $group := .}}
<h2 id="{{.Name}}">{{.Name}}</h2>
<div style="grid-template-columns: repeat({{.Columns}}, 1fr)">{{range .Pictures}}
  <figure><figcaption>{{.}}</figcaption><a href="{{$group.Name}}/{{.}}.png"><img src="{{$group.Name}}/{{.}}.png" alt="{{.}}"></a></figure>
{{end}}</div>
{{end}}`))

// writeIndex lists every picture in the folder, including those of package display, and makes contact sheets of them.
func writeIndex(t *testing.T, b *browser) {
	groups, index := listGroups(t), filepath.Join(*into, "index.html")
	for _, g := range groups {
		for i, some := range slices.Collect(slices.Chunk(g.Pictures, perSheet)) {
			writeAlbum(t, index, group{g.Name, g.Columns, some})
			b.open((&url.URL{Scheme: "file", Path: index}).String())
			b.capture(view{sheets, sheetWidth, "light"}, fmt.Sprintf("%s-%d", g.Name, i+1))
		}
	}
	writeAlbum(t, index, groups...)

	// The manual's picture of the screen is two scenes side by side.
	b.open((&url.URL{Scheme: "file", Path: index}).String())
	run(b, chromedp.EmulateViewport(1600, 480))
	run(b, chromedp.Evaluate[string](`document.body.style = "margin: 0; display: flex";
		document.body.innerHTML = '<img src="scenes-800x480/avatar.png"><img src="scenes-800x480/clock.png">'`))
	b.until("[...document.images].every(image => image.naturalWidth)")
	b.saveWindow(manual, "screen")
}

func listGroups(t *testing.T) (groups []group) {
	folders, err := os.ReadDir(*into)
	must.Succeed(t, err)
	for _, folder := range folders {
		if !folder.IsDir() || folder.Name() == sheets || folder.Name() == manual {
			continue
		}
		g := group{Name: folder.Name(), Columns: 4}
		if strings.HasPrefix(g.Name, phone.group) {
			g.Columns = 6
		}
		files, err := os.ReadDir(filepath.Join(*into, g.Name))
		must.Succeed(t, err)
		for _, file := range files {
			if name, ok := strings.CutSuffix(file.Name(), ".png"); ok {
				g.Pictures = append(g.Pictures, name)
			}
		}
		groups = append(groups, g)
	}
	return groups
}

func writeAlbum(t *testing.T, path string, groups ...group) {
	var page strings.Builder
	must.Succeed(t, album.Execute(&page, groups))
	must.Succeed(t, os.WriteFile(path, []byte(page.String()), 0o644))
}
