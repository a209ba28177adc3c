package hosted

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"comstar/internal/dev/oauthtest"
)

// googleAPIs is a stand-in for a little of Gmail, Calendar and Drive. Each answer names the user whose token asked.
type googleAPIs struct {
	mu   sync.Mutex
	sent []string
}

func (g *googleAPIs) mails() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.sent)
}

func (g *googleAPIs) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	user := oauthtest.Owner(r)
	if user == "" {
		http.Error(w, "no token", http.StatusUnauthorized)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	switch r.Method + " " + r.URL.Path {
	case "GET /gmail/v1/users/me/messages":
		fmt.Fprintf(w, `{"messages":[{"id":"mail-of-%s","threadId":"1"}]}`, user)
	case "GET /calendar/v3/calendars/primary/events":
		const day = `{"date":"2026-07-01"}`
		fmt.Fprintf(w, `{"items":[{"id":"1","summary":"%s since %s","start":%s,"end":%s}]}`, user, r.FormValue("timeMin"), day, day)
	case "GET /drive/v3/files":
		fmt.Fprintf(w, `{"files":[{"id":"1","name":"file-of-%s","mimeType":"text/plain"}]}`, user)
	case "GET /gmail/v1/users/me/settings/sendAs":
		fmt.Fprint(w, `{"sendAs":[]}`)
	case "POST /gmail/v1/users/me/messages/send":
		var message struct{ Raw string }
		_ = json.NewDecoder(r.Body).Decode(&message)
		mail, _ := base64.URLEncoding.DecodeString(message.Raw)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.sent = append(g.sent, "by "+user+"\n"+string(mail))
		fmt.Fprint(w, `{"id":"sent-1"}`)
	default:
		http.NotFound(w, r)
	}
}
