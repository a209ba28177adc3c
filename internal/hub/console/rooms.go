package console

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/search"

	"comstar/internal/hub/access"
	"comstar/internal/hub/fleet"
	"comstar/internal/protocol/caller"
	"comstar/tunnel"
)

const (
	roomsPerPage = 24
	// fewRooms is how many are shown with their screens and controls open, and with no search.
	fewRooms     = 6
	stateTimeout = 2 * time.Second
	pollGap      = time.Second
	maxSearch    = 200
)

type roomsView struct {
	Rooms          []*roomCard
	Tickets        []fleet.Ticket // of every room, shown or not
	Waiting        []tunnel.Waiting
	Online, Paired int
	HubFailures    int
	Many           bool
	Search, Show   string
	Filters        []roomFilter
	Found          int
	First, Last    int    // of those found, counting from 1
	Previous, Next string // links, or empty
	HasToken       bool
	HasClient      bool // a token has been used
}

type roomFilter struct {
	Show  standing // empty for all
	Label string
	Count int
	Link  string
}

func (c *Console) rooms(r *http.Request) (any, error) {
	query, tokens := r.URL.Query(), c.admin.Tokens()
	view := roomsView{
		Waiting: c.admin.Waiting(), Tickets: c.admin.Tickets(), Search: fmt.Sprintf("%.*s", maxSearch, query.Get("q")), Show: query.Get("show"),
		HasToken: len(tokens) > 0, HasClient: slices.ContainsFunc(tokens, func(t access.Token) bool { return !t.LastUsed.IsZero() }),
	}
	view.HubFailures = c.admin.HubFailures()
	all := c.allRooms(view.Tickets)
	for _, room := range all {
		if room.Online {
			view.Online++
		}
		if room.Standing() != standingInvited {
			view.Paired++
		}
	}
	view.Many = len(all) > fewRooms
	page, _ := strconv.Atoi(query.Get("page"))
	view.turnTo(page, view.filter(named(all, view.Search)))
	c.addRoutines(view.Rooms)
	c.askTerminals(r.Context(), view.Rooms)
	return view, nil
}

// allRooms lists the paired and the invited as a person would: "attic", "Room 2", "Room 10", "Zen".
func (c *Console) allRooms(tickets []fleet.Ticket) (all []*roomCard) {
	terminals := c.admin.Terminals()
	byKey := make(map[string]*roomCard, len(terminals))
	for i := range terminals {
		key := caller.RoomKey(terminals[i].Room)
		byKey[key] = &roomCard{Status: &terminals[i], Key: key, Health: c.admin.RoomHealth(key)}
		all = append(all, byKey[key])
	}
	for _, ticket := range tickets {
		key := caller.RoomKey(ticket.Room)
		if byKey[key] == nil {
			byKey[key] = &roomCard{Status: &fleet.Status{Room: ticket.Room}, Key: key, Invited: true}
			all = append(all, byKey[key])
		}
		byKey[key].Tickets = append(byKey[key].Tickets, ticket)
	}
	return c.order.sorted(all)
}

// A roomOrder remembers each room's place, since collating a thousand names costs more than drawing the page.
type roomOrder struct {
	mu     sync.Mutex
	places map[string]int
}

func (o *roomOrder) sorted(rooms []*roomCard) []*roomCard {
	o.mu.Lock()
	defer o.mu.Unlock()
	placed := make([]*roomCard, len(o.places))
	for _, room := range rooms {
		place, known := o.places[room.Key]
		if !known {
			return o.collate(rooms)
		}
		placed[place] = room
	}
	return slices.DeleteFunc(placed, func(room *roomCard) bool { return room == nil })
}

func (o *roomOrder) collate(rooms []*roomCard) []*roomCard {
	order := collate.New(language.Und, collate.Numeric)
	slices.SortStableFunc(rooms, func(a, b *roomCard) int { return order.CompareString(a.Key, b.Key) })
	o.places = make(map[string]int, len(rooms))
	for place, room := range rooms {
		o.places[room.Key] = place
	}
	return rooms
}

// named keeps the rooms whose names hold the text, whatever its case and accents.
func named(rooms []*roomCard, text string) []*roomCard {
	key := caller.RoomKey(strings.Join(strings.Fields(text), " "))
	if key == "" {
		return rooms
	}
	pattern := search.New(language.Und, search.Loose).CompileString(key)
	return slices.DeleteFunc(slices.Clone(rooms), func(room *roomCard) bool {
		start, _ := pattern.IndexString(room.Key)
		return start < 0
	})
}

// filter counts the rooms for each filter, and returns those of the chosen one.
func (view *roomsView) filter(rooms []*roomCard) (chosen []*roomCard) {
	for _, f := range []roomFilter{
		{Label: "All"}, {Show: standingAttention, Label: "Need attention"},
		{Show: standingOffline, Label: "Offline"}, {Show: standingInvited, Label: "Invited"},
	} {
		passed := slices.DeleteFunc(slices.Clone(rooms), func(room *roomCard) bool { return f.Show != "" && room.Standing() != f.Show })
		if string(f.Show) == view.Show {
			chosen = passed
		}
		f.Count, f.Link = len(passed), view.link(string(f.Show), 1)
		view.Filters = append(view.Filters, f)
	}
	return chosen
}

func (view *roomsView) turnTo(page int, found []*roomCard) {
	pages := max(1, (len(found)+roomsPerPage-1)/roomsPerPage)
	page = min(max(page, 1), pages)
	view.Found, view.First, view.Last = len(found), (page-1)*roomsPerPage+1, min(page*roomsPerPage, len(found))
	view.Rooms = found[view.First-1 : view.Last]
	if page > 1 {
		view.Previous = view.link(view.Show, page-1)
	}
	if page < pages {
		view.Next = view.link(view.Show, page+1)
	}
}

func (view *roomsView) link(show string, page int) string {
	return Path + "?" + url.Values{"q": {view.Search}, "show": {show}, "page": {strconv.Itoa(page)}}.Encode()
}

// addRoutines gives each room the routine that is next due in it.
func (c *Console) addRoutines(rooms []*roomCard) {
	for _, routine := range c.admin.Routines() {
		key := caller.RoomKey(routine.Room)
		i := slices.IndexFunc(rooms, func(room *roomCard) bool { return room.Key == key })
		if i >= 0 && !routine.Next.IsZero() && (rooms[i].Routine == nil || routine.Next.Before(rooms[i].Routine.Next)) {
			rooms[i].Routine = &routine
		}
	}
}

// askTerminals rereads those that answer, but announce no changes.
func (c *Console) askTerminals(ctx context.Context, rooms []*roomCard) {
	ctx, cancel := context.WithTimeout(ctx, stateTimeout)
	defer cancel()
	var asking sync.WaitGroup
	for _, room := range rooms {
		if state := room.State(); state == nil || state.Announces || time.Since(room.Health.Read) < pollGap {
			continue
		}
		asking.Go(func() {
			c.admin.RereadRoom(ctx, room.Key)
			room.Health = c.admin.RoomHealth(room.Key)
		})
	}
	asking.Wait()
}
