package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	"comstar/internal/protocol/caller"
)

// shownReach is how many of a token's providers are named.
const shownReach = 30

type peopleView struct {
	People        []*person
	Clients       []connect.Client
	Rooms, Agents []string
	Roomless      []string // the providers that a token for some rooms has to be allowed
	Cameras       []string // the rooms that have one
	FacesProblem  string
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
	Empty    []string // its rooms that have no terminal or camera
}

func (c *Console) describeToken(t access.Token, providers []*router.Provider, known map[string]bool) token {
	shown := token{Token: t, Empty: slices.DeleteFunc(slices.Clone(t.Rooms), func(room string) bool { return known[room] })}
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
	view := peopleView{Clients: connect.Clients(), Rooms: c.admin.KnownRooms(), Agents: c.admin.AgentIDs()}
	people, known := map[string]*person{}, map[string]bool{}
	for _, room := range view.Rooms {
		known[room] = true
	}
	of := func(user string) *person {
		people[user] = cmp.Or(people[user], &person{User: user})
		return people[user]
	}
	providers := c.admin.Providers()
	for _, p := range providers {
		if p.Room == "" && !c.admin.Permits(caller.Caller{Rooms: []string{"any"}}, p) {
			view.Roomless = append(view.Roomless, string(p.ID))
		}
	}
	for _, t := range c.admin.Tokens() {
		of(t.User).Tokens = append(of(t.User).Tokens, c.describeToken(t, providers, known))
	}
	for _, account := range c.admin.GoogleAccounts() {
		of(account.User).Google = &account
	}
	if p := c.admin.Provider(vision.ID); p != nil {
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
		Rooms: commaLists(r.PostForm["rooms"]),
		Allow: r.PostForm["allow"],
	}
	if len(grant.Allow) > 0 && len(grant.Rooms) == 0 {
		return outcome{}, errors.New("providers are ticked but no room; tick its rooms, or untick them for a token that reaches everything")
	}
	in := admin.Connection{Client: r.PostFormValue("client"), Grant: grant}
	if expires := r.PostFormValue("expires"); expires != "" {
		var err error
		if in.Expires, err = access.ParseLifetime(expires); err != nil {
			return outcome{}, err
		}
	}
	setup, err := c.admin.Connect(r.Context(), in)
	return outcome{Text: setup.Where, Warnings: setup.Warnings, Paste: setup.Paste, Notes: setup.Notes, While: "token-" + setup.Token}, err
}

func commaLists(texts []string) (items []string) {
	for _, text := range texts {
		if strings.TrimSpace(text) != "" {
			items = append(items, strings.Split(text, ",")...)
		}
	}
	return items
}

// InWords names the token to a person, as in "ada's token for cursor (k6eghxna)".
func (t token) InWords() string {
	client := t.Client
	if t.OAuth != nil {
		client = "“" + t.OAuth.Name + "”"
	}
	if client != "" {
		client = " for " + client
	}
	return fmt.Sprintf("%s's token%s (%s)", t.User, client, t.ID)
}

func (c *Console) revoke(r *http.Request) (outcome, error) {
	id := r.PostFormValue("token")
	tokens := c.admin.Tokens()
	i := slices.IndexFunc(tokens, func(t access.Token) bool { return t.ID == id })
	if i < 0 {
		return outcome{Failed: true, Text: "That token has already been revoked."}, nil
	}
	return outcome{Text: token{Token: tokens[i]}.InWords() + " is revoked."}, c.admin.RevokeToken(r.Context(), id)
}

func (c *Console) unlink(r *http.Request) (outcome, error) {
	user := r.PostFormValue("user")
	return outcome{Text: "The Google account of " + user + " is unlinked."}, c.admin.UnlinkGoogle(r.Context(), user)
}

// enrol replaces a face only from that person's own form, which has asked.
func (c *Console) enrol(r *http.Request) (outcome, error) {
	user, err := caller.UserID(r.PostFormValue("user"))
	if err != nil {
		return outcome{}, err
	}
	faces, err := c.admin.Faces(r.Context())
	if err != nil {
		return outcome{}, err
	}
	enrolled := slices.ContainsFunc(faces, func(face string) bool { return strings.EqualFold(strings.TrimSpace(face), user) })
	if enrolled && r.PostFormValue("replace") == "" {
		return outcome{}, fmt.Errorf("%s already has a face, which was kept; press Replace beside it, or use another name", user)
	}
	_, err = c.admin.EnrolFace(r.Context(), vision.Enrolment{User: user, Room: r.PostFormValue("room")})
	return outcome{Text: "The face of " + user + " is enrolled."}, err
}

func (c *Console) forget(r *http.Request) (outcome, error) {
	user := r.PostFormValue("user")
	return outcome{Text: "The face of " + user + " is forgotten."}, c.admin.DeleteFace(r.Context(), user)
}
