package broker_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/linktest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/broker"
	"comstar/internal/protocol/tool"
)

func TestAMessageInDoubtIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	messages := mosquitto.Watch("t/#")
	link, err := linktest.Listen(mosquitto.Address)
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	client := broker.Connect(broker.Config{URL: "tcp://" + link.Addr()}, broker.Options{
		Will:      &broker.Message{Topic: "t/will"},
		OnConnect: func(ctx context.Context, c *broker.Client) { _ = c.Publish(ctx, "t/hello", nil, false) },
	})
	defer client.Close()
	expect := func(topic string) {
		t.Helper()
		if m := brokertest.Next(t, messages); m.Topic != topic {
			t.Fatalf("got %s, want %s", m.Topic, topic)
		}
	}
	expect("t/hello")

	// A handler that blocks holds up what follows it, the acknowledgement included.
	release := make(chan struct{})
	client.Subscribe("hold", func(broker.Message) { <-release })
	other := mosquitto.Client()
	for range 8 {
		if err := other.Publish(t.Context(), "hold", nil, false); err != nil {
			t.Fatal(err)
		}
	}
	ended := make(chan error)
	go func() { ended <- client.Publish(t.Context(), "t/once", nil, false) }()
	expect("t/once")
	link.Cut()
	expect("t/will")
	close(release)
	if _, certain := errors.AsType[*tool.Fault](<-ended); certain {
		t.Error("a message that arrived was reported as not sent")
	}
	expect("t/hello")
	if err := client.Publish(t.Context(), "t/last", nil, false); err != nil {
		t.Fatal(err)
	}
	expect("t/last")
}

func TestSubscriptionsOutliveTheBroker(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	client := mosquitto.Client()
	messages := make(chan broker.Message, 8)
	client.Subscribe("t", func(m broker.Message) { messages <- m })
	mosquitto.Stop()
	wait.For(t, "the loss", func() bool { return !client.Connected() })
	if fault, ok := errors.AsType[*tool.Fault](client.Publish(t.Context(), "t", []byte("early"), false)); !ok || fault.Code != tool.Unavailable {
		t.Fatalf("got %v, want UNAVAILABLE", fault)
	}
	mosquitto.Restart()
	wait.For(t, "a new connection", client.Connected)
	for _, topic := range []string{"", "a/+", "#", "a\x00", "\xff", "\uffff"} {
		if fault, ok := errors.AsType[*tool.Fault](client.Publish(t.Context(), topic, nil, false)); !ok || fault.Code != tool.InvalidParams {
			t.Errorf("the topic %q gave %v", topic, fault)
		}
	}
	if err := client.Publish(t.Context(), "t", []byte("late"), false); err != nil {
		t.Fatal(err)
	}
	if got := string(brokertest.Next(t, messages).Payload); got != "late" {
		t.Errorf("got %q", got)
	}
}

func TestTLSAndAPassword(t *testing.T) {
	issuer := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	dir := rig.Files(t, map[string]string{
		"cert": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})),
		"key":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	if said, err := exec.Command("mosquitto_passwd", "-c", "-b", dir+"/passwords", "hub", "sesame").CombinedOutput(); err != nil {
		t.Fatalf("run mosquitto_passwd, which `make test` installs: %v %s", err, said)
	}
	mosquitto := brokertest.Start(t, "certfile "+dir+"/cert", "keyfile "+dir+"/key", "password_file "+dir+"/passwords")
	for _, c := range []struct{ password, caFile, want string }{
		{"sesame", dir + "/cert", "<nil>"}, {"hunter2", dir + "/cert", "not Authorized"}, {"sesame", "", "unknown authority"}, {"", dir + "/cert", "is not set"},
	} {
		t.Setenv("BROKER_PASSWORD", c.password)
		client := broker.Connect(broker.Config{URL: "mqtts://" + mosquitto.Address, Username: "hub", PasswordEnv: "BROKER_PASSWORD", CAFile: c.caFile}, broker.Options{})
		if got := fmt.Sprint(client.Ping(t.Context())); !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%+v gave %s", c, got)
		}
		_ = client.Close()
	}
}
