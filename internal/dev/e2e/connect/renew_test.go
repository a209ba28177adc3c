package connect

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestARenewedCertificateIsServed(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "hub.pem")
	write := func(text []byte) {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	renew := func(serial int64) {
		public, private, _ := ed25519.GenerateKey(nil)
		template := &x509.Certificate{SerialNumber: big.NewInt(serial), DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour)}
		certificate, _ := x509.CreateCertificate(nil, template, template, public, private)
		key, _ := x509.MarshalPKCS8PrivateKey(private)
		write(slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	}
	renew(1)
	hub := rig.StartHub(t, rig.Flags("--tls-cert", path, "--tls-key", path))
	served := func() int64 {
		conn, err := tls.Dial("tcp", hub.Address(), &tls.Config{InsecureSkipVerify: true})
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].SerialNumber.Int64()
	}

	renew(2)
	hub.Run("reload").OK()
	if got := served(); got != 2 {
		t.Errorf("after a reload, certificate %d is served", got)
	}
	write([]byte("half a file"))
	hub.Run("reload").Fails(1, "kept the old certificate")
	if got := served(); got != 2 {
		t.Errorf("with a broken file, certificate %d is served", got)
	}
	renew(3)
	wait.For(t, "a renewal to be served unasked", func() bool { return served() == 3 })
}
