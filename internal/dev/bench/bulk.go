//go:build linux

package main

import (
	"crypto/ed25519"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"comstar/tunnel"
)

// An openRoster takes any terminal, and hands over its link.
type openRoster chan *tunnel.Link

func (openRoster) Redeem([]byte, ed25519.PublicKey) (string, error) { return "kitchen", nil }
func (openRoster) Room(ed25519.PublicKey) (string, bool)            { return "kitchen", true }
func (openRoster) Twin(ed25519.PublicKey, string)                   {}
func (r openRoster) Serve(_ ed25519.PublicKey, link *tunnel.Link) {
	r <- link
	<-link.Context().Done()
}

const bulkSize = 64 << 20

// pour sends bulkSize bytes on each connection, until the row ends.
func pour(t *testing.T, listener net.Listener) {
	var pouring sync.WaitGroup
	pouring.Go(func() {
		piece := make([]byte, 256<<10)
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			for sent := 0; sent < bulkSize && err == nil; sent += len(piece) {
				_, err = conn.Write(piece)
			}
			_ = conn.Close()
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		pouring.Wait()
	})
}

func megabytesPerSecond(conn net.Conn) float64 {
	defer conn.Close()
	began, piece := time.Now(), make([]byte, 256<<10)
	for range bulkSize / len(piece) {
		must(io.ReadFull(conn, piece))
	}
	return bulkSize / 1e6 / time.Since(began).Seconds()
}

func (b *bench) bulk(t *testing.T) {
	source, local := listen()
	pour(t, source)
	remote, _ := b.startSSH(t).reverse(t, local)
	awaitPort(t, remote)

	door, port := listen()
	key, links := newKey(), make(openRoster, 1)
	var serving sync.WaitGroup
	serving.Go(func() { check((&tunnel.Server{Key: key, Roster: links}).Serve(t.Context(), door)) })
	t.Cleanup(serving.Wait)
	pairing := tunnel.Pairing{Hub: key.Public().(ed25519.PublicKey), Addresses: []string{loopback(port)}}
	pour(t, must((&tunnel.Client{Key: newKey()}).Connect(t.Context(), pairing)))
	link := <-links

	var ours, theirs series
	for range rounds {
		ours = append(ours, megabytesPerSecond(must(link.Dial())))
		theirs = append(theirs, megabytesPerSecond(must(net.Dial("tcp", loopback(remote)))))
	}
	ratios := ours.over(theirs)
	b.row("Bulk alone on loopback, and ÷ `ssh -R`", ours.text(" MB/s")+", "+ratios.text("×"), "≥ 100 MB/s or 0.8×",
		b.verdict(ours.median() >= 100 || ratios.median() >= 0.8))
}
