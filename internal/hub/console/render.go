package console

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"comstar/internal/build"
	"comstar/internal/protocol/tool"
)

// A frame is what every template is given.
type frame struct {
	Page    string
	CSRF    string // empty before login
	Sending string // see firstSubmission
	Unknown int
	Version string
	View    any
	Parent  any // see With
}

// With is the frame for a template that draws one part of the view, and has forms.
func (f frame) With(part any) frame {
	f.View, f.Parent = part, f.View
	return f
}

// An outcome is what an action has to say.
type outcome struct {
	Failed   bool
	Text     string
	Paste    string // to be copied
	Notes    []string
	Warnings []string
	Answer   *answer      // a tool's
	Ticket   string       // for which to offer a card's file
	Card     template.URL // comstar.yaml
	While    string       // the id of an element on the page, with which this goes
	Next     string       // a page of the console to go to, if this one is no more
}

func (c *Console) page(name string, view func(*http.Request) (any, error)) http.Handler {
	return c.guard(func(w http.ResponseWriter, r *http.Request, session *pass) {
		look := func() (status int, template string, _ any) {
			v, err := view(r)
			switch {
			case errors.Is(err, errNoProvider), errors.Is(err, errNoRoom):
				return http.StatusNotFound, "done", failure(err)
			case err != nil:
				return http.StatusInternalServerError, "done", failure(err)
			}
			return http.StatusOK, name, v
		}
		if r.Header.Get("Accept") != "text/event-stream" {
			c.admin.Sweep()
			status, template, v := look()
			c.render(w, r, status, template, session, v)
			return
		}
		sending := rand.Text()
		c.follow(w, r, session, func() (now drawing, err error) {
			now.healthChanged = c.admin.HealthChanged()
			_, template, v := look()
			now.page, err = c.draw(r.Context(), session, frame{Page: template, Sending: sending, View: v})
			return now, err
		})
	})
}

// action answers with a whole page, from which the script takes the outcome.
func (c *Console) action(act func(*http.Request) (outcome, error)) http.Handler {
	return c.guard(func(w http.ResponseWriter, r *http.Request, session *pass) {
		result, err := act(r)
		c.Changed()
		if err != nil {
			result = failure(err)
		}
		status := http.StatusOK
		if result.Failed {
			status = http.StatusUnprocessableEntity
		}
		c.render(w, r, status, "done", session, result)
	})
}

func failure(err error) outcome {
	fault, ok := errors.AsType[*tool.Fault](err)
	if !ok {
		return outcome{Failed: true, Text: clip(err.Error(), maxProblem)}
	}
	result := outcome{Failed: true, Text: clip(strings.TrimPrefix(string(fault.Code)+": "+fault.Message, ": "), maxProblem)}
	if fault.Hint != "" {
		result.Notes = []string{clip(fault.Hint, maxProblem)}
	}
	return result
}

func (c *Console) render(w http.ResponseWriter, r *http.Request, status int, name string, session *pass, view any) {
	page, err := c.draw(r.Context(), session, frame{Page: name, Sending: rand.Text(), View: view})
	if err != nil {
		http.Error(w, "draw the page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, page)
}

func (c *Console) draw(ctx context.Context, session *pass, f frame) (string, error) {
	if session != nil {
		unknown, _ := c.admin.UnknownOperations(ctx) // Activity reports the error
		f.CSRF, f.Unknown, f.Version = session.csrf, len(unknown), build.Version
	}
	page := drafts.Get().(*bytes.Buffer)
	defer drafts.Put(page)
	page.Reset()
	err := c.templates.ExecuteTemplate(page, f.Page, f)
	return page.String(), err
}

// drafts spare a long page from being copied each time that it outgrows its buffer.
var drafts = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"ago": ago, "until": until, "countdown": countdown, "took": took, "prose": prose, "join": strings.Join,
		"words": func(words ...string) []string { return words },
		"lower": func(v any) string { return strings.ToLower(fmt.Sprint(v)) },
	}).ParseFS(files, "pages/*.html"))
}

// How much of someone else's text a page shows.
const (
	maxProblem = 2 << 10
	maxResult  = 64 << 10
)

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + fmt.Sprintf("… (%d more bytes)", len(text)-most)
}

// prose escapes text, and sets what stands between backticks as code.
func prose(text string) template.HTML {
	pieces := strings.Split(template.HTMLEscapeString(text), "`")
	if len(pieces)%2 == 0 {
		return template.HTML(strings.Join(pieces, "`"))
	}
	for i := 1; i < len(pieces); i += 2 {
		pieces[i] = "<code>" + pieces[i] + "</code>"
	}
	return template.HTML(strings.Join(pieces, ""))
}

// ago needs no time zone, which the hub and the browser may not share.
func ago(t time.Time) string { return roughly(time.Since(t)) + " ago" }

func until(t time.Time) string { return roughly(time.Until(t)) }

func countdown(t time.Time) string {
	left := max(0, (time.Until(t)+time.Second-1)/time.Second)
	if left < 3600 {
		return fmt.Sprintf("%d:%02d", left/60, left%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", left/3600, left/60%60, left%60)
}

func roughly(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", max(0, d/time.Second))
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d days", d/(24*time.Hour))
	}
}

func took(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", max(1, d.Milliseconds()))
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// dataURL trusts its kind.
func dataURL(kind string, data []byte) template.URL {
	return template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data))
}
