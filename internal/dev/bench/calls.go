//go:build linux

package main

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"comstar/internal/dev/rig"
)

const (
	rounds = 5
	// callRounds is more, and each is short, because the closest rival is near and the machine drifts.
	callRounds = 15
	// sessions call at once, for a rate.
	sessions = 32
)

func hubTarget(hub *rig.Hub, room string) target {
	return target{url: hub.URL + "/mcp", token: hub.Token("bench"), room: room}
}

// comstar starts a hub with one real bridge.
func comstar(t *testing.T, options ...rig.Option) target {
	hub := rig.StartHub(t, options...)
	hub.AddTerminal("kitchen", rig.FullScreen())
	hub.Run("call", "set_display", "mode=blank").OK() // or it would draw through the peers' rounds
	return hubTarget(hub, "")
}

func comstarWithTLS(t *testing.T) target {
	donor := httptest.NewTLSServer(nil) // for its loopback certificate
	donor.Close()
	certificate := donor.TLS.Certificates[0]
	dir := rig.Files(t, map[string]string{
		"cert": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
		"key":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))})),
	})
	at := comstar(t, rig.Flags("--tls-cert", dir+"/cert", "--tls-key", dir+"/key"))
	at.tls = donor.Client().Transport.(*http.Transport).TLSClientConfig
	return at
}

type contender struct {
	name          string
	target        target
	clients       []*client
	latency, rate series
}

func (b *bench) calls(t *testing.T) {
	ssh, plainPort := b.startSSH(t), b.direct(t)
	proxyPort, _ := b.mcpProxy(t)
	awaitPort(t, proxyPort)
	var (
		direct  = &contender{name: "direct mcp-go", target: plainTarget(plainPort)}
		bare    = &contender{name: "mcp-go over `ssh -R`", target: ssh.target(t, plainPort)}
		proxy   = &contender{name: "`mcp-proxy` over `ssh -R`", target: ssh.target(t, proxyPort)}
		gateway = &contender{name: "`supergateway` over `ssh -R`", target: ssh.target(t, b.supergateway(t))}
		ours    = &contender{name: "comstar", target: comstar(t)}
		secured = &contender{name: "comstar with HTTPS", target: comstarWithTLS(t)}
		all     = []*contender{direct, ours, secured, bare, proxy, gateway}
	)
	for _, c := range all {
		for range sessions {
			c.clients = append(c.clients, c.target.await(t))
		}
	}
	for _, c := range []*contender{proxy, gateway} {
		rate(t, c.clients, (*client).smallCall, 3*time.Second) // for Node's compiler
	}
	for round := range callRounds {
		for i := range all {
			c := all[(round+i)%len(all)]
			rate(t, c.clients, (*client).smallCall, 100*time.Millisecond)
			c.rate = append(c.rate, rate(t, c.clients, (*client).smallCall, 400*time.Millisecond))
			c.latency = append(c.latency, c.clients[0].latencies(t, 200*time.Millisecond).median())
		}
	}

	b.note("Median call, "+direct.name, direct.latency, " ms")
	for _, c := range []*contender{bare, proxy, gateway} {
		b.note("Median call, "+c.name+" ÷ direct", c.latency.over(direct.latency), "×")
	}
	for _, c := range []*contender{ours, secured} {
		b.atMost("Median call, "+c.name+" ÷ direct", c.latency.over(direct.latency), 3, "×")
		b.atMost("Median call, "+c.name+" ÷ `mcp-proxy`", c.latency.over(proxy.latency), 0.5, "×")
	}
	b.atMost("Median call, comstar ÷ `ssh -R`", ours.latency.over(bare.latency), 1, "×")
	b.note("Median call, comstar with HTTPS ÷ `ssh -R`", secured.latency.over(bare.latency), "×")
	b.atLeast("Calls a second, comstar ÷ `ssh -R`", ours.rate.over(bare.rate), 1, "×")
	b.note("Calls a second, comstar with HTTPS ÷ `ssh -R`", secured.rate.over(bare.rate), "×")
	b.note("Calls a second, "+direct.name, direct.rate, "")
	for _, c := range []*contender{bare, proxy, gateway} {
		b.note("Calls a second, "+c.name+" ÷ direct", c.rate.over(direct.rate), "×")
	}
	faster := proxy
	if gateway.rate.median() > proxy.rate.median() {
		faster = gateway
	}
	for _, c := range []*contender{ours, secured} {
		b.atLeast("Calls a second, "+c.name+" ÷ direct", c.rate.over(direct.rate), 0.45, "×")
		b.atLeast("Calls a second, "+c.name+" ÷ the faster Node proxy", c.rate.over(faster.rate), 2.5, "×")
	}
}

// start times the terminal's programs alone: the hub and sshd are already running.
func (b *bench) start(t *testing.T) {
	ssh, hub := b.startSSH(t), rig.StartHub(t)
	term, at := hub.AddTerminal("kitchen", rig.FullScreen()), hubTarget(hub, "")
	var ours, theirs series
	for range rounds {
		term.Stop()
		hub.WaitOffline("kitchen")
		began := time.Now()
		term.Start()
		at.await(t)
		ours = append(ours, millisecondsSince(began))

		began = time.Now()
		local, stopProxy := b.mcpProxy(t)
		remote, stopSSH := ssh.reverse(t, local)
		plainTarget(remote).await(t)
		theirs = append(theirs, millisecondsSince(began))
		stopSSH()
		stopProxy()
	}
	b.note("Terminal start to first answer", ours, " ms")
	b.atMost("The same ÷ `mcp-proxy` over `ssh -R`", ours.over(theirs), 0.25, "×")
}
