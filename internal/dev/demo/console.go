package main

import (
	"context"
	"fmt"
	"html"
	"image/png"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
)

// checkConsole logs in and fetches the terminal's picture, as a browser would.
func (h *home) checkConsole(ctx context.Context) error {
	link, err := h.operate(ctx, "console")
	if err != nil {
		return err
	}
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar, Timeout: startTimeout}
	rooms, err := browser.Get(link)
	if err != nil {
		return h.hub.failure("did not serve its console") // the error would hold the link
	}
	defer rooms.Body.Close()
	screen, err := browser.Get(rooms.Request.URL.JoinPath("rooms", room, "screen.png").String())
	if err != nil {
		return h.hub.failure("did not serve the screen")
	}
	defer screen.Body.Close()
	if _, err := png.Decode(screen.Body); err != nil {
		return fmt.Errorf("fetch the screen from the console: %s: %w", screen.Status, err)
	}
	return nil
}

// openBrowser goes by way of a file, which keeps the login link off a command line. Without a desktop it does nothing.
func (h *home) openBrowser(ctx context.Context) error {
	if os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil
	}
	link, err := h.operate(ctx, "console")
	if err != nil {
		return err
	}
	page := filepath.Join(h.dir, "console.html")
	if err := os.WriteFile(page, []byte(`<meta http-equiv="refresh" content="0; url=`+html.EscapeString(link)+`">`), 0o600); err != nil {
		return err
	}
	if opener := exec.Command("xdg-open", page); opener.Start() == nil { // the printed link serves if it fails
		return opener.Process.Release() // the browser outlives the demo
	}
	return nil
}
