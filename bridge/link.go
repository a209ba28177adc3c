package bridge

import (
	"context"
	"crypto/ed25519"
	"errors"
	"reflect"
	"sync"
	"time"

	"comstar/tunnel"
)

// outageSummary is how often a lasting outage is logged.
const outageSummary = time.Hour

type linkState struct {
	online  bool
	problem string
	notice  string // for the screen, when someone has to act
}

// stayLinked keeps a link to whichever hub the data folder names, until ctx ends.
func (b *bridge) stayLinked(ctx context.Context) {
	routes := b.hubRoutes()
	b.mu.Lock()
	id := b.identity
	b.mu.Unlock()
	for ctx.Err() == nil {
		b.update(func() { b.identity, b.link = id, linkState{} })
		current, cancel := context.WithCancel(ctx)
		var dialling sync.WaitGroup
		if pairing := id.Pairing; pairing == nil {
			b.log.Info("not paired yet; run `comstar invite ROOM` on the hub, then `comstar-bridge pair TICKET` here")
		} else {
			client := &tunnel.Client{Key: ed25519.NewKeyFromSeed(id.Seed)}
			watch := &outage{bridge: b}
			dialling.Go(func() {
				client.Stay(current, *pairing, func(link *tunnel.Link) {
					watch.up(link)
					serve(link.Context(), link, routes)
				}, watch.down)
			})
		}
		id = b.awaitNewPairing(ctx, id)
		cancel()
		dialling.Wait()
	}
}

// awaitNewPairing notices a `comstar-bridge pair` run beside this process.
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
	o.mu.Lock() // the hub's greeting redraws, so the first call need not wait for the screen
	o.link = linkState{online: true}
	o.mu.Unlock()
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
	o.update(func() { o.link = linkState{problem: err.Error(), notice: notice} })
}
