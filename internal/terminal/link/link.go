// Package link pairs the terminal with a hub, and keeps the tunnel to it open.
package link

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"comstar/internal/platform/machine"
	"comstar/internal/platform/mdns"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/health"
	"comstar/internal/terminal/room"
	"comstar/tunnel"
)

// outageSummary is how often a lasting outage is logged.
const outageSummary = time.Hour

// pollEvery is how often the data folder is read for a new pairing. Tests shorten it.
var pollEvery = time.Second

// FindHub looks for a hub that has moved. `make year` replaces it.
var FindHub = mdns.Find

// A Link publishes its state as room.State.Link.
type Link struct {
	Room *room.Room
	Log  *slog.Logger
	// Serve answers the hub's requests on one tunnel, until that ends.
	Serve func(*tunnel.Link)
	// Hubs finds the hubs to which a pairing code is offered. If it is nil, only a ticket pairs the terminal.
	Hubs func(context.Context) []string

	// storing keeps a new name in the identity file from being taken for a new pairing.
	storing sync.Mutex

	mu         sync.Mutex // the rest changes only inside update
	identity   identity
	name       string // as the hub last gave it, which a full card may lack
	keyDamaged bool   // found so at the start
	online     bool
	problem    error
	refusal    string // the hub's reason for turning the terminal away
	disowned   bool   // the hub has said that it does not know this terminal
	ticket     ticketState
	code       codeState
}

// update runs change under the room's lock, and publishes the outcome.
func (l *Link) update(change func()) {
	l.Room.Update(func(s *room.State) {
		l.mu.Lock()
		defer l.mu.Unlock()
		change()
		s.Link = room.Link{Online: l.online, Problem: cmp.Or(l.problem, l.ticket.problem), Advice: cmp.Or(l.ticket.advice, l.refusal)}
		const invite = "`comstar invite ROOM` on the hub makes a ticket for this terminal."
		switch {
		case l.code.code != "" && !l.online:
			s.Link.Code, s.Link.HubFound = l.code.code.String(), l.code.hubFound
			s.Link.Advice = strings.TrimSpace(l.whyUnpaired() + " " + l.code.advice())
		case l.identity.Pairing != nil:
			s.Link.Paired, s.Link.Room = true, cmp.Or(l.name, l.identity.Pairing.Room)
		case l.keyDamaged:
			s.Link.Advice = cmp.Or(s.Link.Advice, "The stored pairing was damaged. "+invite)
		default:
			s.Link.Advice = cmp.Or(s.Link.Advice, "Not paired yet. "+invite)
		}
		s.Link.Notice = s.Link.Advice
		if l.ticket.stale {
			s.Link.Notice = l.refusal
		}
	})
}

// whyUnpaired is empty for a new terminal.
func (l *Link) whyUnpaired() string {
	switch {
	case l.ticket.advice != "":
		cause, _, _ := strings.Cut(l.ticket.advice, "; ")
		return cause + "."
	case l.disowned:
		return "The hub has unpaired this terminal."
	case l.keyDamaged:
		return "The stored pairing was damaged."
	}
	return ""
}

// dialer keeps one client for a key, since the hub takes a second one for a copied card.
type dialer struct {
	mu     sync.Mutex
	client *tunnel.Client
}

func (d *dialer) with(seed []byte) *tunnel.Client {
	d.mu.Lock()
	defer d.mu.Unlock()
	if key := ed25519.NewKeyFromSeed(seed); d.client == nil || !key.Equal(d.client.Key) {
		d.client = &tunnel.Client{Key: key, Find: FindHub}
	}
	return d.client
}

// Run keeps a link to whichever hub the data folder names, until ctx ends.
func (l *Link) Run(ctx context.Context) {
	id := l.identity
	var dialer dialer
	var redeeming sync.WaitGroup
	defer redeeming.Wait()
	redeeming.Go(func() { l.redeemTickets(ctx, &dialer) })
	for ctx.Err() == nil {
		l.update(func() {
			l.identity, l.name = id, ""
			l.online, l.problem, l.refusal = false, nil, ""
			l.disowned, l.code = false, codeState{}
		})
		current, cancel := context.WithCancel(ctx)
		var dialling sync.WaitGroup
		pairing := id.Pairing
		if l.Hubs != nil {
			dialling.Go(func() { l.offerCodes(current, pairing) })
		}
		if pairing == nil && l.Hubs == nil {
			l.Log.Info("not paired yet; run `comstar invite ROOM` on the hub, then `comstar-bridge pair TICKET` here")
		} else if pairing != nil {
			client := dialer.with(id.Seed)
			watch := &outage{Link: l}
			dialling.Go(func() {
				client.Stay(current, *pairing, func(link *tunnel.Link) {
					watch.up(link)
					l.Serve(link)
				}, watch.down)
			})
		}
		id = l.awaitNewPairing(ctx, id)
		l.update(func() { l.ticket = ticketState{} })
		cancel()
		dialling.Wait()
	}
}

// awaitNewPairing notices a redeemed ticket, or a `comstar-bridge pair` run beside this process.
func (l *Link) awaitNewPairing(ctx context.Context, old identity) identity {
	for {
		if !wakeup.Sleep(ctx, machine.Idle(pollEvery)) {
			return old
		}
		if id, current := l.stored(); id.Pairing != nil && !current {
			return id
		}
	}
}

// outage records the link's state, and logs a loss once and then in summaries.
type outage struct {
	*Link
	began, logged time.Time
	attempts      int
	notice        string
}

func (o *outage) up(link *tunnel.Link) {
	o.Log.Info("connected to the hub", "address", link.Addr(), "failed_attempts", o.attempts)
	*o = outage{Link: o.Link}
	o.update(func() { o.online, o.problem, o.refusal, o.disowned = true, nil, "", false })
	forgetCode(o.Room.Data)
}

func (o *outage) down(err error) {
	var notice string
	if refusal, ok := errors.AsType[*tunnel.Refusal](err); ok {
		notice = refusal.Message
	}
	o.attempts++
	if o.attempts == 1 {
		o.began = time.Now()
	}
	if o.attempts == 1 || (notice != "" && notice != o.notice) || time.Since(o.logged) > outageSummary {
		o.Log.Warn("no link to the hub; still trying", "why", err, "for", time.Since(o.began).Round(time.Second), "attempts", o.attempts)
		o.logged, o.notice = time.Now(), notice
	}
	o.update(func() {
		o.online, o.problem, o.refusal = false, err, notice
		o.disowned = o.disowned || errors.Is(err, tunnel.ErrUnpaired) // only the holder of the hub's key can say so
	})
}

func down(err error) health.Finding {
	if refusal, ok := errors.AsType[*tunnel.Refusal](err); ok { // it crosses the tunnel as one text
		if _, fix, ok := strings.Cut(refusal.Message, "; "); ok {
			return health.Fail("link", strings.TrimSuffix(err.Error(), "; "+fix), fix)
		}
	}
	return health.Blame("link", err, "check the network, and that `comstar serve` is running")
}

// Check sends nothing, since the tunnel drops a link that has been silent for five seconds.
func (l *Link) Check(context.Context) health.Finding {
	switch state := l.Room.Snapshot().Link; {
	case state.Online && state.Paired:
		return health.Good("link", "online as %s", state.Room)
	case state.Code != "":
		return health.Fail("link", "not paired", state.Advice)
	case state.Problem != nil:
		return down(state.Problem)
	case state.Paired:
		return down(errors.New("still dialling"))
	}
	return notPaired()
}

// Try connects once, for the doctor of a bridge that is not running.
func Try(ctx context.Context, data string) health.Finding {
	id, err := loadIdentity(data)
	if err != nil {
		return health.Blame("link", err, "run this as the bridge's user")
	}
	if id.Pairing == nil {
		return notPaired()
	}
	link, err := new(dialer).with(id.Seed).Connect(ctx, *id.Pairing)
	if err != nil {
		return down(err)
	}
	defer link.Close()
	return health.Good("link", "the hub at %s took it as %s", link.Addr(), id.Pairing.Room)
}

func notPaired() health.Finding {
	return health.Fail("link", "not paired", "run `comstar invite ROOM` on the hub, then `comstar-bridge pair TICKET` here")
}
