// Package console is the operator's web pages. A page is a function that returns
// its view, and an action one that returns an outcome; [Console.Handler] lists them.
package console

import (
	"context"
	"embed"
	"html/template"
	"log/slog"
	"net/http"
	"strings"

	"comstar/internal/hub/admin"
	"comstar/internal/mcp/router"
	"comstar/internal/platform/crowd"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/caller"
)

// Path is where the console is served.
const Path = "/console/"

const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"media-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

//go:embed pages static
var files embed.FS

// Options describe the hub to its console.
type Options struct {
	ID  string // keeps apart the cookies of two hubs on one host
	URL string // where others reach the hub, if it was told; a proxy there may rewrite Host
	Log *slog.Logger
	// Serving ends when the hub begins to stop, and the pages' streams with it.
	Serving context.Context
}

// A Console keeps its logins and the recent calls in memory.
type Console struct {
	order     roomOrder
	admin     *admin.Service
	options   Options
	logins    logins
	recent    recent
	changed   wakeup.Signal
	templates *template.Template
}

// New starts observing the router's calls, so it comes before the first.
func New(service *admin.Service, options Options) *Console {
	c := &Console{admin: service, options: options, templates: parseTemplates()}
	service.ObserveCalls(func(record router.Record) {
		c.recent.add(record)
		c.Changed()
	})
	return c
}

// Handler serves everything below Path.
func (c *Console) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /console/static/{file}", http.StripPrefix("/console", http.FileServerFS(files)))
	mux.HandleFunc("GET /console/login", c.login)
	mux.HandleFunc("POST /console/logout", c.guard(c.logout))

	mux.Handle("GET /console/{$}", c.page("rooms", c.rooms))
	mux.Handle("GET /console/rooms/{room}/screen.png", c.guard(c.screen))
	mux.Handle("POST /console/rooms/{room}/do/{tool}", c.action(c.control))
	mux.Handle("POST /console/rooms/{room}/remove", c.action(c.removeRoom))
	mux.Handle("POST /console/rooms", c.action(c.addRoom))
	mux.Handle("POST /console/card", c.action(c.cardFile))
	mux.Handle("POST /console/approve", c.action(c.approve))
	mux.Handle("POST /console/withdraw", c.action(c.withdraw))

	mux.Handle("GET /console/rooms/{room}", c.page("room", c.roomPage))
	mux.Handle("POST /console/rooms/{room}/settings/{setting}", c.action(c.changeSetting))
	mux.Handle("POST /console/rooms/{room}/test-sound", c.action(c.testSound))
	mux.Handle("POST /console/rooms/{room}/level", c.action(c.micLevel))
	mux.Handle("POST /console/rooms/{room}/levels", c.guard(c.micLevels))
	mux.Handle("POST /console/rooms/{room}/rename", c.action(c.renameRoom))

	mux.Handle("GET /console/providers", c.page("providers", c.providers))
	mux.Handle("GET /console/provider", c.page("provider", c.provider))
	mux.Handle("POST /console/form", c.page("form", c.redraw))
	mux.Handle("POST /console/check", c.action(c.checkProvider))
	mux.Handle("POST /console/check-all", c.action(c.checkAll))
	mux.Handle("POST /console/call", c.action(c.try))

	mux.Handle("GET /console/routines", c.page("routines", c.routines))
	mux.Handle("POST /console/routines/run", c.action(c.runRoutine))

	mux.Handle("GET /console/activity", c.page("activity", c.activity))
	mux.Handle("POST /console/settle", c.action(c.settle))

	mux.HandleFunc("GET /console/oauth", c.reviewClient)
	mux.Handle("POST /console/oauth", c.guard(c.answerClient))

	mux.Handle("GET /console/people", c.page("people", c.people))
	mux.Handle("POST /console/connect", c.action(c.connect))
	mux.Handle("POST /console/revoke", c.action(c.revoke))
	mux.Handle("POST /console/unlink", c.action(c.unlink))
	mux.Handle("POST /console/enrol", c.action(c.enrol))
	mux.Handle("POST /console/forget", c.action(c.forget))

	protection := http.NewCrossOriginProtection()
	if strings.HasPrefix(c.options.URL, "http:") { // over HTTPS the browser itself says that a form is same-origin
		_ = protection.AddTrustedOrigin(strings.TrimSuffix(c.options.URL, ":80")) // connect.ParseURL has checked it
	}
	sameSite := protection.Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.session(r) == nil {
			crowd.Rejoin(r)
		}
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		sameSite.ServeHTTP(w, r)
	})
}

// asOperator is whom the console's calls are made for.
func asOperator() caller.Caller {
	who := caller.Operator()
	who.Token = "console"
	return who
}
