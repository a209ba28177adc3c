package admin

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"time"

	"comstar/internal/hub/fleet"
	"comstar/internal/hub/status"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/tunnel"
)

// CheckLimit is how long the hub waits for a terminal's checks, or its log.
const CheckLimit = status.CheckLimit

// An Invitation asks for a ticket.
type Invitation struct {
	Room      string
	Addresses []string // by default, those that the tunnel listens on
	TTL       time.Duration
}

// A Ticket answers an Invitation.
type Ticket struct {
	Text      string
	Addresses []string
	Replaces  bool // the room already has a terminal
}

// Invite makes a ticket that pairs one terminal with a room.
func (s *Service) Invite(_ context.Context, in Invitation) (Ticket, error) {
	if len(in.Addresses) == 0 {
		in.Addresses = addressesOf(s.hub.Tunnel)
	}
	text, err := s.hub.Fleet.Invite(s.source, in.Room, tunnel.Ticket{Hub: s.hub.Key, Addresses: in.Addresses}, in.TTL)
	return Ticket{Text: text, Addresses: in.Addresses, Replaces: s.hub.Fleet.Has(caller.RoomKey(in.Room))}, err
}

// addressesOf lists where a listener can be reached, loopback first.
func addressesOf(bound *net.TCPAddr) []string {
	if !bound.IP.IsUnspecified() {
		return []string{bound.String()}
	}
	port := strconv.Itoa(bound.Port)
	v4, v6 := []string{"127.0.0.1:" + port}, []string{}
	interfaces, _ := net.InterfaceAddrs()
	for _, address := range interfaces {
		switch network, ok := address.(*net.IPNet); {
		case !ok || !network.IP.IsGlobalUnicast():
		case network.IP.To4() != nil:
			v4 = append(v4, net.JoinHostPort(network.IP.String(), port))
		default:
			v6 = append(v6, net.JoinHostPort(network.IP.String(), port))
		}
	}
	return append(v4[:min(len(v4), 8)], v6[:min(len(v6), 2)]...)
}

func (s *Service) Tickets() []fleet.Ticket { return s.hub.Fleet.Tickets() }

func (s *Service) WithdrawTicket(_ context.Context, id string) error {
	return s.hub.Fleet.Withdraw(id, s.source)
}

func (s *Service) Terminals() []fleet.Status { return s.hub.Fleet.List() }

// Terminal reports on that of the room with this key, if it has one.
func (s *Service) Terminal(room string) (fleet.Status, bool) { return s.hub.Fleet.Status(room) }

func (s *Service) Unpair(_ context.Context, room string) error {
	return s.hub.Fleet.Unpair(room, s.source)
}

// Screenshot bypasses the router, since a picture a second would drown the audit log.
func (s *Service) Screenshot(ctx context.Context, who caller.Caller, room string) (tool.Result, error) {
	return s.hub.Fleet.Call(ctx, tool.Call{Caller: who, Tool: terminal.Screenshot.Name, Room: room})
}

// A RoomLog asks for the end of a terminal's log.
type RoomLog struct {
	Room  string
	Lines int
}

func (s *Service) Logs(ctx context.Context, in RoomLog) (terminal.Log, error) {
	ctx, cancel := context.WithTimeout(ctx, CheckLimit)
	defer cancel()
	return s.hub.Fleet.Log(ctx, in.Room, in.Lines)
}

// A RoomUpdate is one step of an update, and the room that it goes to.
type RoomUpdate struct {
	Room string
	Step terminal.UpdateStep
}

func (s *Service) Update(ctx context.Context, in RoomUpdate) (terminal.UpdateStatus, error) {
	t, err := s.hub.Fleet.Terminal(caller.RoomKey(in.Room))
	if err != nil {
		return terminal.UpdateStatus{}, err
	}
	status, err := terminal.UpdateRoute.Ask(ctx, t.Post, in.Step)
	switch {
	case status.Outcome != "":
		s.hub.Fleet.NoteUpdate(t.Room(), fmt.Sprintf("%.40s", status.Outcome), fmt.Sprintf("%.300s", status.Why))
	case err == nil && in.Step.Piece != nil:
		s.hub.Fleet.NoteUpdate(t.Room(), "sending", fmt.Sprintf("%d MiB so far", in.Step.Offset>>20))
	}
	if err == nil && in.Step.Try != nil {
		s.hub.Log.Info("sent a terminal an update", "room", t.Room(), "sha256", in.Step.Try.SHA256, "outcome", status.Outcome)
	}
	return status, err
}
