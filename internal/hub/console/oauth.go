package console

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"comstar/internal/hub/access"
	"comstar/internal/hub/admin"
	"comstar/internal/hub/oauth"
)

type oauthView struct {
	oauth.Request
	Problem string
	Form    url.Values // what was chosen, when the form comes back with a problem
	Users   []string
	Rooms   []string
	Agents  []string
}

// Chose reports whether the form came with this value.
func (v oauthView) Chose(field, value string) bool { return slices.Contains(v.Form[field], value) }

// reviewClient shows an OAuth request. A browser that is not logged in keeps it in a cookie until it is.
func (c *Console) reviewClient(w http.ResponseWriter, r *http.Request) {
	session := c.session(r)
	if session == nil {
		if query := r.URL.Query().Encode(); len(query) <= oauth.MaxQuery {
			http.SetCookie(w, c.waitingCookie(query))
		}
		c.render(w, r, http.StatusUnauthorized, "oauth-login", nil, nil)
		return
	}
	request, err := c.admin.ReviewClient(r)
	if err != nil {
		c.render(w, r, http.StatusBadRequest, "done", session, outcome{Failed: true, Text: "This client cannot log in: " + err.Error() + "."})
		return
	}
	c.askAboutClient(w, r, http.StatusOK, session, oauthView{Request: request})
}

func (c *Console) askAboutClient(w http.ResponseWriter, r *http.Request, status int, session *pass, view oauthView) {
	for _, token := range c.admin.Tokens() {
		view.Users = append(view.Users, token.User)
	}
	view.Users = slices.Compact(slices.Sorted(slices.Values(view.Users)))
	for _, terminal := range c.admin.Terminals() {
		view.Rooms = append(view.Rooms, terminal.Room)
	}
	view.Agents = c.admin.AgentIDs()
	// Chromium holds every redirect after a form to form-action, and a client's may lead anywhere.
	const policy = "Content-Security-Policy"
	w.Header().Set(policy, strings.Replace(w.Header().Get(policy), "form-action 'self'; ", "", 1))
	c.render(w, r, status, "oauth", session, view)
}

func (c *Console) answerClient(w http.ResponseWriter, r *http.Request, session *pass) {
	request, err := c.admin.WaitingClient(r.PostFormValue("request"))
	if err != nil {
		c.render(w, r, http.StatusBadRequest, "done", session, outcome{Failed: true, Text: "Nothing was done: " + err.Error() + "."})
		return
	}
	next := request.Denial()
	if r.PostFormValue("answer") == "approve" {
		next, err = c.approveClient(r, request)
	}
	if err != nil {
		view := oauthView{Request: request, Problem: failure(err).Text, Form: r.PostForm}
		c.askAboutClient(w, r, http.StatusUnprocessableEntity, session, view)
		return
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
}

// approveClient takes no missing choice as leave to reach everything.
func (c *Console) approveClient(r *http.Request, request oauth.Request) (next string, _ error) {
	grant := access.Grant{User: r.PostFormValue("user"), Agent: r.PostFormValue("agent"), Rooms: r.PostForm["rooms"]}
	switch reach := r.PostFormValue("reach"); {
	case reach == "guest":
		grant.Guest = true
	case reach == "rooms" && len(grant.Rooms) == 0:
		return "", errors.New("tick at least one room")
	case reach == "all" && len(grant.Rooms) > 0:
		return "", errors.New("both everything and some rooms are chosen; choose the rooms alone, or untick them")
	case reach != "rooms" && reach != "all":
		return "", errors.New("choose what the client may reach")
	}
	in := admin.TokenRequest{Grant: grant}
	if text := r.PostFormValue("expires"); text != "" {
		var err error
		if in.Expires, err = access.ParseLifetime(text); err != nil {
			return "", err
		}
	}
	return c.admin.ApproveClient(r.Context(), request, in)
}

// waitingCookie holds the query of an OAuth request.
func (c *Console) waitingCookie(query string) *http.Cookie {
	cookie := c.cookie(query, oauth.RequestLife)
	cookie.Name += "_oauth"
	return cookie
}

// afterLogin is the page that a browser which has just logged in goes to.
func (c *Console) afterLogin(w http.ResponseWriter, r *http.Request) string {
	spent := c.waitingCookie("")
	waiting, err := r.Cookie(spent.Name)
	if err != nil {
		return Path
	}
	spent.MaxAge = -1
	http.SetCookie(w, spent)
	return oauth.ApprovalPath + "?" + waiting.Value
}

// pastedCode returns the code of a login link, or text that is a code already.
func pastedCode(text string) string {
	if _, code, isLink := strings.Cut(text, "code="); isLink {
		text = code
	}
	return strings.ToLower(strings.TrimSpace(text))
}
