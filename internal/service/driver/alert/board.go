package alert

import (
	"slices"
	"time"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
)

// maxStanding bounds the alerts of each room, and apart from them those for
// all rooms, so that a flood in one room cannot push out the alerts of another.
const maxStanding = 16

// A board is every alert that stands, newest first. Its methods leave it unchanged.
type board []entry

type entry struct {
	ID        string    `json:"id"`
	Message   string    `json:"message"`
	Room      string    `json:"room"` // a key, or all
	Since     time.Time `json:"since"`
	ClearedIn []place   `json:"cleared_in,omitempty"` // of an alert for all rooms
}

type place struct {
	Room string `json:"room"`
	Why  string `json:"why,omitempty"`
}

func (e entry) standsIn(room string) bool {
	return e.Room == room || (e.Room == caller.AllRooms && !slices.Contains(e.ClearedIn, place{Room: room}))
}

// in lists a room's alerts, each id with its newest message.
func (b board) in(room string) (alerts []terminal.Alert) {
	for _, e := range b {
		if e.standsIn(room) && !slices.ContainsFunc(alerts, func(a terminal.Alert) bool { return a.ID == e.ID }) {
			alerts = append(alerts, terminal.Alert{ID: e.ID, Message: e.Message})
		}
	}
	return alerts
}

// trigger never refuses an alert. Past the room's limit it drops the room's oldest, and returns them.
func (b board) trigger(alert entry) (next, dropped board) {
	next = board{alert}
	inRoom := 1
	for _, e := range b {
		switch {
		case e.ID == alert.ID && e.Room == alert.Room && e.Message == alert.Message:
			next[0].Since = e.Since
		case e.ID == alert.ID && (e.Room == alert.Room || alert.Room == caller.AllRooms):
		case e.Room != alert.Room:
			next = append(next, e)
		case inRoom < maxStanding:
			next = append(next, e)
			inRoom++
		default:
			dropped = append(dropped, e)
		}
	}
	return next, dropped
}

// clear ends one alert, or with no id every one, and returns their ids.
func (b board) clear(id, room string) (next board, ended []string) {
	for _, e := range b {
		if (id != "" && e.ID != id) || (room != caller.AllRooms && !e.standsIn(room)) {
			next = append(next, e)
			continue
		}
		ended = append(ended, e.ID)
		if e.Room == caller.AllRooms && room != caller.AllRooms {
			e.ClearedIn = append(slices.Clone(e.ClearedIn), place{Room: room})
			next = append(next, e)
		}
	}
	return next, ended
}

// withRooms passes each room that it names through a function.
func (b board) withRooms(convert func(string) string) board {
	next := slices.Clone(b)
	for i, e := range next {
		next[i].Room, next[i].ClearedIn = convert(e.Room), slices.Clone(e.ClearedIn)
		for j, p := range e.ClearedIn {
			next[i].ClearedIn[j].Room = convert(p.Room)
		}
	}
	return next
}

// seenBy leaves out what a token with --rooms does not reach.
func (b board) seenBy(who caller.Caller) board {
	seen := board{}
	for _, e := range b {
		if len(who.Rooms) == 0 || slices.ContainsFunc(who.Rooms, e.standsIn) {
			e.ClearedIn = slices.DeleteFunc(slices.Clone(e.ClearedIn), func(p place) bool { return !who.Reaches(p.Room) })
			seen = append(seen, e)
		}
	}
	return seen
}
