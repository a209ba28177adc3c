package bridge

import (
	"context"
	"crypto/ed25519"
	"errors"
	"reflect"
	"sync"
	"time"

	"comstar/internal/platform/mdns"
	"comstar/tunnel"
)

// outageSummary is how often a lasting outage is logged.
const outageSummary = time.Hour

type linkState struct {
	online  bool
	problem string
	notice  string // for the screen, when someone has to act

	ticket ticketState
	system string // from the notice file

	keyDamaged bool // found so at the start
}

func (l *linkState) set(online bool, problem, notice string) {
	l.online, l.problem, l.notice = online, problem, notice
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
		d.client = &tunnel.Client{Key: key, Find: mdns.Find}
	}
	return d.client
}

// stayLinked keeps a link to whichever hub the data folder names, until ctx ends.
func (b *bridge) stayLinked(ctx context.Context) {
	routes := b.hubRoutes()
	b.mu.Lock()
	id := b.identity
	b.mu.Unlock()
	var dialer dialer
	var redeeming sync.WaitGroup
	defer redeeming.Wait()
	redeeming.Go(func() { b.redeemTickets(ctx, &dialer) })
	for ctx.Err() == nil {
		b.update(func() {
			b.identity = id
			b.link.set(false, "", "")
		})
		current, cancel := context.WithCancel(ctx)
		var dialling sync.WaitGroup
		if pairing := id.Pairing; pairing == nil {
			b.log.Info("not paired yet; run `comstar invite ROOM` on the hub, then `comstar-bridge pair TICKET` here")
		} else {
			client := dialer.with(id.Seed)
			watch := &outage{bridge: b}
			dialling.Go(func() {
				client.Stay(current, *pairing, func(link *tunnel.Link) {
					watch.up(link)
					serve(link.Context(), link, routes, b.log)
				}, watch.down)
			})
		}
		id = b.awaitNewPairing(ctx, id)
		b.update(func() { b.link.ticket = ticketState{} })
		cancel()
		dialling.Wait()
	}
}

// awaitNewPairing notices a redeemed ticket, or a `comstar-bridge pair` run beside this process.
func (b *bridge) awaitNewPairing(ctx context.Context, old identity) identity {
	for {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return old
		}
		if id, err := loadIdentity(b.data); err == nil && id.Pairing != nil && !reflect.DeepEqual(id, old) {
			return id
		}
	}
}

// outage records the link's state, and logs a loss once and then in summaries.
type outage struct {
	*bridge
	began, logged time.Time
	attempts      int
	notice        string
}

func (o *outage) up(link *tunnel.Link) {
	o.log.Info("connected to the hub", "address", link.Addr(), "failed_attempts", o.attempts)
	*o = outage{bridge: o.bridge}
	// The hub's greeting redraws, so the first call need not wait for the screen.
	o.locked(func() { o.link.set(true, "", "") })
	o.changed.Raise()
}

func (o *outage) down(err error) {
	var notice string
	if refusal, ok := errors.AsType[*tunnel.Refusal](err); ok {
		notice = refusal.Message
	}
	if o.attempts++; o.attempts == 1 {
		o.began = time.Now()
	}
	if o.attempts == 1 || (notice != "" && notice != o.notice) || time.Since(o.logged) > outageSummary {
		o.log.Warn("no link to the hub; still trying", "why", err, "for", time.Since(o.began).Round(time.Second), "attempts", o.attempts)
		o.logged, o.notice = time.Now(), notice
	}
	o.update(func() { o.link.set(false, err.Error(), notice) })
}
