package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/fleet"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/card"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/tunnel"
)

const (
	roomsPerPage  = 24
	stateTimeout  = 2 * time.Second
	screenTimeout = 10 * time.Second
	ticketLife    = 24 * time.Hour
)

type roomsView struct {
	Rooms          []room
	Invited        []room // those with tickets and no terminal
	Waiting        []tunnel.Waiting
	Online, Paired int
	Previous, Next int // page numbers; 0 for none
}

type room struct {
	fleet.Status
	Key     string
	Tickets []fleet.Ticket
	State   *terminal.State // nil if it is offline or did not say
	Trip    time.Duration
	Problem string // why it did not say
}

func (r room) Quality() string {
	switch {
	case r.Trip < 100*time.Millisecond:
		return "good"
	case r.Trip < 500*time.Millisecond:
		return "fair"
	}
	return "poor"
}

// NeedsAttention reports whether something about an online room needs a person.
func (r room) NeedsAttention() bool {
	return r.State == nil || r.ClonedKey != "" ||
		slices.ContainsFunc(r.State.Parts, func(f health.Finding) bool { return f.State == health.Failed || f.State == health.Warning })
}

// HasScreen takes a terminal that did not say to have one.
func (r room) HasScreen() bool {
	return r.Online && (r.State == nil || !slices.ContainsFunc(r.State.Parts, func(f health.Finding) bool {
		return f.Part == "screen" && (f.State == health.Failed || f.State == health.Off)
	}))
}

func (c *Console) rooms(r *http.Request) (any, error) {
	all := c.admin.Terminals()
	view := roomsView{Paired: len(all), Waiting: c.admin.Waiting()}
	for _, status := range all {
		if status.Online {
			view.Online++
		}
	}
	pages := max(1, (len(all)+roomsPerPage-1)/roomsPerPage)
	page, _ := strconv.Atoi(r.URL.Query().Get("page"))
	page = min(max(page, 1), pages)
	view.Previous = page - 1
	if page < pages {
		view.Next = page + 1
	}
	shown := all[(page-1)*roomsPerPage : min(page*roomsPerPage, len(all))]

	ctx, cancel := context.WithTimeout(r.Context(), stateTimeout)
	defer cancel()
	var asking sync.WaitGroup
	view.Rooms = make([]room, len(shown))
	for i, status := range shown {
		asking.Go(func() { view.Rooms[i] = c.room(ctx, status) })
	}
	asking.Wait()
	view.addTickets(c.admin.Tickets())
	return view, nil
}

// addTickets takes them in the order of their rooms.
func (view *roomsView) addTickets(tickets []fleet.Ticket) {
	byRoom := map[string][]fleet.Ticket{}
	for _, ticket := range tickets {
		key := caller.RoomKey(ticket.Room)
		if !ticket.Replaces && byRoom[key] == nil {
			view.Invited = append(view.Invited, room{Status: fleet.Status{Room: ticket.Room}, Key: key})
		}
		byRoom[key] = append(byRoom[key], ticket)
	}
	for _, rooms := range [][]room{view.Rooms, view.Invited} {
		for i := range rooms {
			rooms[i].Tickets = byRoom[rooms[i].Key]
		}
	}
}

func (c *Console) room(ctx context.Context, status fleet.Status) room {
	r := room{Status: status, Key: caller.RoomKey(status.Room)}
	if !r.Online {
		return r
	}
	state, trip, err := c.admin.TerminalState(ctx, r.Key)
	switch {
	case err == nil:
		r.State, r.Trip = &state, trip
	case ctx.Err() != nil:
		r.Problem = fmt.Sprintf("It gave no answer in %s. Its link may be weak, or about to drop.", stateTimeout)
	default:
		r.Problem = err.Error()
	}
	return r
}

func (c *Console) screen(w http.ResponseWriter, r *http.Request, _ *pass) {
	ctx, cancel := context.WithTimeout(r.Context(), screenTimeout)
	defer cancel()
	result, _ := c.admin.Screenshot(ctx, asOperator(), r.PathValue("room"))
	for _, block := range result.Parts().Content {
		if block.MIMEType == "image/png" {
			w.Header().Set("Content-Type", "image/png")
			_, _ = w.Write(block.Data)
			return
		}
	}
	http.Error(w, "the terminal gave no picture", http.StatusBadGateway)
}

// control calls one of a room's client.terminal tools.
func (c *Console) control(r *http.Request) (outcome, error) {
	texts := argumentTexts(r)
	texts["room"] = r.PathValue("room")
	parts, err := c.call(r.Context(), asOperator(), terminal.ID, r.PathValue("tool"), texts)
	if err != nil {
		return outcome{}, err
	}
	var answer struct{ Muted bool }
	if sounds := r.PathValue("tool") != "volume_mute"; sounds && json.Unmarshal(parts.Structured, &answer) == nil && answer.Muted {
		return outcome{Text: "Nobody could hear that: the speaker is muted, or at 0%."}, nil
	}
	return outcome{}, nil
}

func (c *Console) addRoom(r *http.Request) (outcome, error) {
	name := strings.TrimSpace(r.PostFormValue("room"))
	settings := card.Settings{WiFi: card.WiFi{
		Name: r.PostFormValue("wifi"), Password: r.PostFormValue("password"), Country: strings.TrimSpace(r.PostFormValue("country")),
	}}
	settings.WiFi.Open = settings.WiFi.Name != "" && settings.WiFi.Password == ""
	if settings.WiFi.Name == "" && settings.WiFi.Password != "" {
		return outcome{Failed: true, Text: "The Wi-Fi password needs its network's name."}, nil
	}
	if _, _, err := card.Render(nil, settings); err != nil { // before there is a ticket to waste
		return outcome{}, err
	}
	invitation := admin.Invitation{Room: name, Addresses: strings.Fields(r.PostFormValue("address")), TTL: ticketLife}
	ticket, err := c.admin.Invite(r.Context(), invitation)
	if err != nil {
		return outcome{}, err
	}
	settings.Ticket = ticket.Text
	file, warnings, err := card.Render(nil, settings)
	if err != nil {
		return outcome{}, err
	}
	if ticket.Replaces {
		warnings = append(warnings, name+" already has a terminal, which this one will replace.")
	}
	return outcome{
		Text: "Copy the file onto a flashed card's partition COMSTAR, and power on. " +
			"Or, on a machine that has the bridge, run these lines.",
		Paste: "comstar-bridge pair - <<END\n" + ticket.Text + "\nEND\ncomstar-bridge run",
		Card:  dataURL("application/yaml", file),
		Notes: append(warnings, "The ticket works once, within 24 hours. The terminal will dial "+strings.Join(ticket.Addresses, ", ")+"."),
	}, nil
}

func (c *Console) approve(r *http.Request) (outcome, error) {
	approved, err := c.admin.Approve(r.Context(), admin.Approval{Code: r.PostFormValue("code"), Room: r.PostFormValue("room")})
	if err != nil {
		return outcome{}, err
	}
	return outcome{Text: approved.Summary(), Notes: approved.Notes()}, nil
}

func (c *Console) removeRoom(r *http.Request) (outcome, error) {
	return outcome{}, c.admin.Unpair(r.Context(), r.PathValue("room"))
}

func (c *Console) withdraw(r *http.Request) (outcome, error) {
	return outcome{}, c.admin.WithdrawTicket(r.Context(), r.PostFormValue("ticket"))
}
