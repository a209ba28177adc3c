package link

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"comstar/internal/platform/jsonfile"
	"comstar/internal/platform/wakeup"
	"comstar/tunnel"
)

// CodeFile, in the data folder, holds the pairing code until it is used. So the code that
// someone reads from a card's status file is still right once the card is back in its terminal.
const CodeFile, codeFormat = "code.json", 1

type storedCode struct {
	jsonfile.Format
	Code string `json:"code"`
}

// codeState is the code on offer, if any.
type codeState struct {
	code     tunnel.Code
	hubFound bool
	problem  error // why an approval could not be stored
}

func (c codeState) advice() string {
	approve := "`comstar approve " + c.code.String() + " ROOM`"
	switch {
	case c.problem != nil:
		return "Cannot store the pairing: " + c.problem.Error() + ". Once that is fixed, run " + approve + " again."
	case c.hubFound:
		return "To pair this terminal, run " + approve + " on the hub, or enter the code in its console."
	}
	return "No hub found on this network yet. Start one and run " + approve + ", or use a ticket from `comstar invite ROOM`."
}

// loadCode makes a code if there is none. One that cannot be stored still works, until a restart.
func (l *Link) loadCode() tunnel.Code {
	path := filepath.Join(l.Room.Data, CodeFile)
	var stored storedCode
	err := jsonfile.Load(path, codeFormat, &stored)
	if code, invalid := tunnel.ParseCode(stored.Code); err == nil && invalid == nil {
		return code
	}
	code := tunnel.NewCode()
	if !errors.Is(err, jsonfile.ErrNewer) {
		err = jsonfile.Save(path, storedCode{jsonfile.Format{Version: codeFormat}, string(code)})
	}
	if err != nil {
		l.Log.Warn("the pairing code is not stored, so a restart will change it", "why", err)
	}
	return code
}

func forgetCode(dir string) { _ = os.Remove(filepath.Join(dir, CodeFile)) }

// wantsCode is true with no pairing that a hub honours, and no ticket still to be tried.
func (l *Link) wantsCode() bool {
	_, noTicket := os.Stat(filepath.Join(l.Room.Data, TicketFile))
	l.mu.Lock()
	defer l.mu.Unlock()
	return (l.identity.Pairing == nil || l.disowned) && (noTicket != nil || !l.ticket.refused.IsZero())
}

// offerCodes offers a code whenever one is wanted, until it has stored a pairing or ctx ends.
func (l *Link) offerCodes(ctx context.Context, old *tunnel.Pairing) {
	name, _ := os.Hostname()
	hubs := func(ctx context.Context) []string {
		if old == nil {
			return l.Hubs(ctx)
		}
		return append(l.Hubs(ctx), old.Addresses...) // its own hub may be on another network
	}
	var problem error
	for ctx.Err() == nil {
		if !l.wantsCode() {
			wakeup.Sleep(ctx, pollEvery)
			continue
		}
		// A new key, so that strangers never see the old one, and no copy of the card shares the pairing.
		_, key, _ := ed25519.GenerateKey(nil)
		pairing, err := l.offer(ctx, &tunnel.Offer{Code: l.loadCode(), Name: name, Hubs: hubs}, key, problem)
		if err != nil {
			l.update(func() { l.code = codeState{} })
			continue
		}
		id := identity{Format: jsonfile.Format{Version: identityFormat}, Seed: key.Seed(), Pairing: &pairing}
		problem = jsonfile.Save(filepath.Join(l.Room.Data, IdentityFile), id)
		if problem == nil {
			l.Log.Info("paired by code", "room", pairing.Room, "hub", cmp.Or(pairing.Addresses...))
			_ = os.Remove(filepath.Join(l.Room.Data, TicketFile)) // it was refused
			return
		}
		l.Log.Error("the code was approved, but the pairing could not be stored", "why", problem)
	}
}

// offer shows the code and waits, for as long as a code is wanted.
func (l *Link) offer(ctx context.Context, offer *tunnel.Offer, key ed25519.PrivateKey, problem error) (tunnel.Pairing, error) {
	l.Log.Info("not paired; `comstar approve CODE ROOM` on the hub takes the code that the screen and `comstar-bridge doctor` show")
	ctx, cancel := context.WithCancel(ctx)
	var showing sync.WaitGroup
	defer showing.Wait()
	defer cancel()
	showing.Go(func() {
		defer cancel()
		var shown codeState
		for l.wantsCode() {
			now := codeState{offer.Code, offer.Heard(), problem}
			if now.code != shown.code || now.hubFound != shown.hubFound {
				l.update(func() { l.code = now })
			}
			shown = now
			if !wakeup.Sleep(ctx, pollEvery) {
				return
			}
		}
	})
	return offer.Wait(ctx, key)
}
