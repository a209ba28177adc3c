package main

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"image/png"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"comstar/internal/origin"
)

//go:embed page.html
var pageHTML string

// A page shows the terminal's screen, with buttons that call its tools.
type page struct {
	url     string
	server  *http.Server
	serving sync.WaitGroup
}

type button struct {
	Label string
	call
}

func servePage(h *home, agent agent) (*page, error) {
	listener, err := net.Listen("tcp", freePort)
	if err != nil {
		return nil, fmt.Errorf("serve the page: %w", err)
	}
	p := &page{
		url:    "http://" + listener.Addr().String() + "/",
		server: &http.Server{Handler: pageRoutes(h, agent), ReadHeaderTimeout: 5 * time.Second},
	}
	p.serving.Go(func() { _ = p.server.Serve(listener) })
	return p, nil
}

func pageRoutes(h *home, agent agent) http.Handler {
	view := struct {
		Room, Speaker string
		Groups        map[string][]button
	}{room, h.speaker, map[string][]button{}}
	mux := http.NewServeMux()
	offer := func(group, tool, argument string, values ...string) {
		for _, value := range values {
			b := button{value, call{tool, fmt.Sprintf("{%q:%q}", argument, value)}}
			view.Groups[group] = append(view.Groups[group], b)
			mux.HandleFunc("POST /"+tool+"/"+value, func(w http.ResponseWriter, r *http.Request) {
				if answer, err := agent.call(r.Context(), b.call); err != nil {
					http.Error(w, err.Error(), http.StatusBadGateway)
				} else {
					_, _ = io.WriteString(w, answer)
				}
			})
		}
	}
	offer("Screen", "set_display", "mode", "avatar", "clock", "blank")
	offer("Tone", "play_tone", "tone", "ack", "error", "attention")

	html := template.Must(template.New("page").Parse(pageHTML))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _ = html.Execute(w, view) })
	mux.Handle("GET /screen.png", &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = h.controlURL("screen.png"), "" },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !(origin.Policy{}).Allows(r) {
			http.Error(w, "the demo answers only to loopback names", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// checkScreen fetches the picture as a browser would.
func (p *page) checkScreen(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url+"screen.png", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("fetch the screen: %w", err)
	}
	defer response.Body.Close()
	if _, err := png.Decode(response.Body); err != nil {
		return fmt.Errorf("fetch the screen: %s: %w", response.Status, err)
	}
	return nil
}

func (p *page) close() {
	_ = p.server.Close()
	p.serving.Wait()
}
