//go:build year

package year

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"comstar/internal/hub/access"
	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/machine"
)

const certificateLife, renewEvery = 45 * day, 30 * day

// An authority issues the hub's certificate, as an ACME client would, and tells the hub nothing.
type authority struct {
	certFile, keyFile string
	key               ed25519.PrivateKey
	root              *x509.Certificate
	roots             *x509.CertPool
}

func newAuthority(dir string) *authority {
	public, key, err := ed25519.GenerateKey(nil)
	must(err)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotBefore: now(), NotAfter: now().AddDate(100, 0, 0)}
	template.Subject.CommonName = "authority"
	der, err := x509.CreateCertificate(nil, withSerial(template), template, public, key)
	must(err)
	a := &authority{certFile: filepath.Join(dir, "cert.pem"), keyFile: filepath.Join(dir, "key.pem"), key: key, roots: x509.NewCertPool()}
	a.root, err = x509.ParseCertificate(der)
	must(err)
	a.roots.AddCert(a.root)
	a.issue()
	return a
}

func withSerial(template *x509.Certificate) *x509.Certificate {
	template.SerialNumber = big.NewInt(now().Unix())
	return template
}

func (a *authority) issue() (serial *big.Int) {
	public, key, err := ed25519.GenerateKey(nil)
	must(err)
	template := withSerial(&x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotBefore: now(), NotAfter: now().Add(certificateLife)})
	der, err := x509.CreateCertificate(nil, template, a.root, public, a.key)
	must(err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	must(err)
	must(os.WriteFile(a.certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	must(os.WriteFile(a.keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o600))
	return template.SerialNumber
}

func (h *house) renewCertificates() {
	for at := now().Add(2 * day); at.Before(h.end); at = at.Add(renewEvery) {
		sleepUntil(at)
		serial := h.authority.issue()
		h.count("certificates renewed")
		time.Sleep(time.Minute)
		if served, err := h.servedSerial(); h.plan.calm(now(), now(), h.hub) && (err != nil || served.Cmp(serial) != 0) {
			h.miss(now(), "a minute after its renewal, the hub does not serve the new certificate (%v)", err)
		}
	}
}

func (h *house) servedSerial() (*big.Int, error) {
	raw, err := machine.Dialer(0)(h.t.Context(), "tcp", mcpAddress)
	if err != nil {
		return nil, err
	}
	defer raw.Close()
	config := h.authority.trust()
	config.ServerName = "127.0.0.1"
	conn := tls.Client(raw, config)
	if err := conn.HandshakeContext(h.t.Context()); err != nil {
		return nil, err
	}
	return conn.ConnectionState().PeerCertificates[0].SerialNumber, nil
}

// hostGuests gives someone a token for three days, every five.
func (h *house) hostGuests() {
	const life = 3 * day
	d := diceFor("guests")
	for number := 0; number < *days; number += 5 {
		sleepUntil(midnight(number).Add(d.between(8*time.Hour, 20*time.Hour)))
		request := admin.TokenRequest{Grant: access.Grant{User: "guest", Guest: true}, Expires: access.Lifetime(life)}
		made := now()
		if token, err := ask(h, operator.CreateToken, request); err == nil {
			h.people.Go(func() { h.visit(token.Secret, made, made.Add(life)) })
		} else if h.plan.calm(made, now(), h.hub) {
			h.miss(made, "with nothing wrong, no token was made: %v", err)
		}
	}
}

// visit tries a token through its life and after. A wrong clock may end it early or late, but nothing may bring it back.
func (h *house) visit(token string, made, expiry time.Time) {
	times := []time.Duration{-2 * day, -day, -time.Minute, time.Minute, 6 * time.Hour, day, 2 * day, 4 * day}
	expired := false
	for _, sinceExpiry := range times {
		if expiry.Add(sinceExpiry).After(h.end) {
			return
		}
		sleepUntil(expiry.Add(sinceExpiry))
		err := h.callAs(token, patience, "sleep_status", args{"room": "hall"}, nil)
		refused, turnedAway := errors.AsType[*refusal](err)
		misled := h.plan.has(h.hub, made, now(), wrongClock)
		switch {
		case !h.plan.calm(now().Add(-patience), now(), h.hub):
		case !turnedAway && (expired || sinceExpiry > day || sinceExpiry > 0 && !misled):
			h.miss(now(), "a guest's token works %s after it expired (%v)", sinceExpiry, err)
		case turnedAway && sinceExpiry < 0 && !misled:
			h.miss(now(), "a guest's token is refused %s before it expires: %v", -sinceExpiry, err)
		}
		expired = expired || turnedAway && refused.status == http.StatusUnauthorized
	}
	h.count("guests' tokens that expired")
}
