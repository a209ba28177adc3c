// Package tunnel joins a terminal to a hub over a connection that the terminal dials.
//
// The layers are TLS 1.3 with both Ed25519 keys pinned, a WebSocket, and yamux.
// A terminal calls [Client.Pair] once with a [Ticket], or [Offer.Wait] with a [Code],
// then [Client.Stay]; the hub runs a [Server]. Each gets a [Link]: the hub opens
// streams on it, and the terminal accepts them.
package tunnel

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"time"
)

const (
	// protocol is the newest version spoken. A terminal offers all that it
	// speaks in protocolHeader, and the hub answers with the one it chose.
	protocol       = "1"
	protocolHeader = "Comstar-Protocol"
	// instanceHeader is random per process, to tell a reconnection from a copied card.
	instanceHeader = "Comstar-Instance"
	secretHeader   = "Comstar-Ticket"

	pairPath = "/pair"
	linkPath = "/link"

	// stepTimeout bounds each step of a handshake.
	stepTimeout = 4 * time.Second
)

// A Refusal is the other end's reason for turning a connection away.
type Refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

// Is matches refusals by code, so that errors.Is works across the wire.
func (r *Refusal) Is(target error) bool {
	other, ok := target.(*Refusal)
	return ok && other.Code == r.Code
}

// The reasons why pairing or connecting is refused.
var (
	ErrTicketUnknown = &Refusal{"ticket_unknown", "the hub does not know this ticket; make a new one with `comstar invite ROOM`"}
	ErrTicketUsed    = &Refusal{"ticket_used", "another terminal has used this ticket; make a new one with `comstar invite ROOM`"}
	ErrTicketExpired = &Refusal{"ticket_expired", "this ticket has expired; make a new one with `comstar invite ROOM`"}
	ErrUnpaired      = &Refusal{"unpaired", "this terminal is not paired with the hub; pair it with a ticket from `comstar invite ROOM`"}
	ErrTwin          = &Refusal{
		"twin", "a terminal with the same key is online, so this card may be a copy; flash it afresh and pair it with its own ticket",
	}
	ErrProtocol = &Refusal{"protocol", "the hub and the terminal share no tunnel protocol version; upgrade the older of the two"}
	ErrImpostor = &Refusal{
		"impostor", "the server there does not hold the hub's key; check the address, or pair again if the hub was set up afresh",
	}
)

// tlsConfig presents key in a bare certificate. Trust lies in the key alone,
// so neither names nor dates are checked: a Pi has no clock at boot.
func tlsConfig(key ed25519.PrivateKey) (*tls.Config, error) {
	if len(key) != ed25519.PrivateKeySize {
		return nil, errors.New("the tunnel needs an Ed25519 private key")
	}
	template := &x509.Certificate{NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("make the tunnel's certificate: %w", err)
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		ClientAuth:             tls.RequireAnyClientCert,
		InsecureSkipVerify:     true,
		SessionTicketsDisabled: true,
	}, nil
}

// peerKey is nil unless the peer presented an Ed25519 key.
func peerKey(state *tls.ConnectionState) ed25519.PublicKey {
	if len(state.PeerCertificates) == 0 {
		return nil
	}
	key, _ := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
	return key
}
