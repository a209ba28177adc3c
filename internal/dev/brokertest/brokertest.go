// Package brokertest runs a private Mosquitto on loopback.
package brokertest

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"path/filepath"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/broker"
)

// A Broker lasts as long as its test. It keeps nothing across a restart.
type Broker struct {
	URL     string
	Address string // HOST:PORT

	t      testing.TB
	config string
	cmd    *exec.Cmd
}

// Start returns once the broker listens. Settings are further lines of mosquitto.conf.
func Start(t testing.TB, settings ...string) *Broker {
	t.Helper()
	address := netip.MustParseAddrPort(rig.Reserve(t))
	// Only root heeds "user". Changing user would cancel the signal that ends it with the test.
	config := fmt.Sprintf("user root\nlistener %d 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n", address.Port())
	for _, line := range settings {
		config += line + "\n"
	}
	b := &Broker{URL: "tcp://" + address.String(), Address: address.String(), t: t,
		config: filepath.Join(rig.Files(t, map[string]string{"mosquitto.conf": config}), "mosquitto.conf")}
	t.Cleanup(b.Stop)
	b.Restart()
	return b
}

// Stop kills the broker, if it runs.
func (b *Broker) Stop() {
	if b.cmd != nil {
		_ = b.cmd.Process.Kill()
		_ = b.cmd.Wait()
		b.cmd = nil
	}
}

// Restart stops the broker if it runs, and starts it on the same port.
func (b *Broker) Restart() {
	b.t.Helper()
	b.Stop()
	program, err := exec.LookPath("mosquitto")
	if err != nil {
		program = "/usr/sbin/mosquitto"
	}
	cmd := rig.Command(b.t, nil, program, "-c", b.config)
	if err := cmd.Start(); err != nil {
		b.t.Fatalf("start mosquitto, which `make test` installs: %v", err)
	}
	b.cmd = cmd
	wait.For(b.t, "mosquitto to listen", func() bool {
		conn, err := net.Dial("tcp", b.Address)
		return err == nil && conn.Close() == nil
	})
}

// Client returns a connected client, which ends with the test.
func (b *Broker) Client() *broker.Client {
	b.t.Helper()
	client := broker.Connect(broker.Config{URL: b.URL}, broker.Options{})
	b.t.Cleanup(func() { _ = client.Close() })
	wait.For(b.t, "a connection to mosquitto", client.Connected)
	return client
}

// Watch returns the messages that match a filter from now on. Past 1,024 unread, the test fails.
func (b *Broker) Watch(filter string) <-chan broker.Message {
	messages := make(chan broker.Message, 1024)
	b.Client().Subscribe(filter, func(m broker.Message) {
		select {
		case messages <- m:
		default:
			b.t.Errorf("too many unread messages on %s", filter)
		}
	})
	return messages
}

// Next waits for a message.
func Next(t testing.TB, messages <-chan broker.Message) broker.Message {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), wait.Patience)
	defer cancel()
	select {
	case m := <-messages:
		return m
	case <-ctx.Done():
		t.Fatal("no MQTT message came")
		return broker.Message{}
	}
}
