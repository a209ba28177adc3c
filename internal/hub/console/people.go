package console

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"comstar/internal/hub/access"
	"comstar/internal/hub/admin"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/google"
	"comstar/internal/hub/vision"
	"comstar/internal/mcp/router"
)

// shownReach is how many of a token's providers are named.
const shownReach = 30

type peopleView struct {
	People       []*person
	Clients      []connect.Client
	Cameras      []string // the rooms that have one
	FacesProblem string
}

type person struct {
	User   string
	Tokens []token
	Google *google.Account
	Face   bool
}

type token struct {
	access.Token
	Reach    []string
	More     int      // how many Reach leaves out
	Roomless []string // what only its Allow lets it reach
}

func (c *Console) describeToken(t access.Token, providers []*router.Provider) token {
	shown := token{Token: t}
	roomsOnly := t.Caller()
	roomsOnly.Allow = nil
	for _, p := range providers {
		switch {
		case !c.admin.Permits(t.Caller(), p):
		case !c.admin.Permits(roomsOnly, p):
			shown.Roomless = append(shown.Roomless, p.Address())
		case len(shown.Reach) < shownReach:
			shown.Reach = append(shown.Reach, p.Address())
		default:
			shown.More++
		}
	}
	return shown
}

func (c *Console) people(r *http.Request) (any, error) {
	view, people := peopleView{Clients: connect.Clients()}, map[string]*person{}
	of := func(user string) *person {
		people[user] = cmp.Or(people[user], &person{User: user})
		return people[user]
	}
	providers := c.admin.Providers()
	for _, t := range c.admin.Tokens() {
		of(t.User).Tokens = append(of(t.User).Tokens, c.describeToken(t, providers))
	}
	for _, account := range c.admin.GoogleAccounts() {
		of(account.User).Google = &account
	}
	if p := c.find(vision.ID); p != nil {
		ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
		defer cancel()
		faces, err := c.admin.Faces(ctx)
		if err != nil {
			view.FacesProblem = err.Error()
		}
		for _, user := range faces {
			of(strings.ToLower(strings.TrimSpace(user))).Face = true
		}
		view.Cameras = slices.Sorted(slices.Values(p.Rooms.Keys()))
	}
	view.People = slices.SortedFunc(maps.Values(people), func(a, b *person) int { return cmp.Compare(a.User, b.User) })
	return view, nil
}

func (c *Console) connect(r *http.Request) (outcome, error) {
	grant := access.Grant{
		User:  r.PostFormValue("user"),
		Guest: r.PostFormValue("guest") != "",
		Agent: strings.TrimSpace(r.PostFormValue("agent")),
		Rooms: commaList(r.PostFormValue("rooms")),
		Allow: commaList(r.PostFormValue("allow")),
	}
	setup, err := c.admin.Connect(r.Context(), admin.Connection{Client: r.PostFormValue("client"), Grant: grant})
	return outcome{Text: setup.Where, Paste: setup.Paste, Notes: setup.Notes}, err
}

func commaList(text string) []string {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return strings.Split(text, ",")
}

func (c *Console) revoke(r *http.Request) (outcome, error) {
	id := r.PostFormValue("token")
	return outcome{Text: "Token " + id + " is revoked."}, c.admin.RevokeToken(r.Context(), id)
}

func (c *Console) unlink(r *http.Request) (outcome, error) {
	user := r.PostFormValue("user")
	return outcome{Text: "The Google account of " + user + " is unlinked."}, c.admin.UnlinkGoogle(r.Context(), user)
}

func (c *Console) enrol(r *http.Request) (outcome, error) {
	user, err := c.admin.EnrolFace(r.Context(), vision.Enrolment{User: r.PostFormValue("user"), Room: r.PostFormValue("room")})
	return outcome{Text: "The face of " + user + " is enrolled."}, err
}

func (c *Console) forget(r *http.Request) (outcome, error) {
	user := r.PostFormValue("user")
	return outcome{Text: "The face of " + user + " is forgotten."}, c.admin.DeleteFace(r.Context(), user)
}
