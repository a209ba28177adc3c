package console

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"comstar/internal/dev/wait"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/card"
)

// downloadCard fills in Wi-Fi after the ticket has been made, with the usual slips, and reads the file that the browser saves.
func downloadCard(t *testing.T, b *browser) card.Settings {
	folder := t.TempDir()
	if _, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: folder, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	}); err != nil {
		t.Fatal(err)
	}
	b.keys("#card [name=wifi]", "home: 5 GHz\r")
	b.see("#card .failed", "password, or tick")
	b.keys("#card [name=password]", "#open sesame")
	b.keys("#card [name=country]", "UK\r")
	b.see("#card .failed", "two-letter")
	if text := b.read("#card .failed", "textContent"); strings.Contains(text, card.FileName) {
		t.Errorf("the error cites a file that nobody has seen: %s", text)
	}
	b.until(`[...document.querySelectorAll("[name=wifi], #add [name=room]")].every(e => e.autocapitalize === "none")`)
	b.keys("#card [name=country]", "\b\bgb\r")

	var file []byte
	wait.For(t, "the download", func() bool {
		file, _ = os.ReadFile(filepath.Join(folder, card.FileName))
		return len(file) > 0
	})
	var report yamlfile.Report
	settings := card.Parse(card.FileName, file, &report)
	if w := settings.WiFi; report.Err() != nil || w.Name != "home: 5 GHz" || w.Password != "#open sesame" || w.Country != "GB" || w.Open {
		t.Fatalf("the card's file reads as %+v: %v", w, report.Err())
	}
	b.see("#card [download]", "comstar.yaml")
	b.keys("#card [name=wifi]", "2")
	b.miss("#card [download]") // that file is no longer what the form shows
	return settings
}
