package broker

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"time"

	"comstar/internal/platform/endpoint"

	paho "github.com/eclipse/paho.mqtt.golang"
)

const (
	patience  = 5 * time.Second // for a handshake, a write, a subscription or a ping
	keepAlive = 15 * time.Second
	refused   = 0x80 // in a SUBACK
)

// A session is one connection. Each has a paho client of its own, because one that
// reconnects sends its unacknowledged messages again.
type session struct {
	ctx  context.Context // ends with the connection
	end  context.CancelCauseFunc
	conn net.Conn
	paho paho.Client
}

func open(ctx context.Context, config Config) (net.Conn, error) {
	address, secure, err := config.address()
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: patience}
	if !secure {
		return dialer.DialContext(ctx, "tcp", address)
	}
	trust, err := endpoint.Trust(config.CAFile)
	if err != nil {
		return nil, err
	}
	return (&tls.Dialer{NetDialer: dialer, Config: trust}).DialContext(ctx, "tcp", address)
}

func dial(ctx context.Context, config Config, will *Message) (*session, error) {
	password := os.Getenv(config.PasswordEnv)
	if config.PasswordEnv != "" && password == "" {
		return nil, errNoPassword
	}
	conn, err := open(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn}
	s.ctx, s.end = context.WithCancelCause(ctx)
	options := paho.NewClientOptions().AddBroker(config.URL).SetClientID("comstar" + rand.Text()[:16]).
		SetUsername(config.Username).SetPassword(password).SetProtocolVersion(4).SetAutoReconnect(false).
		SetKeepAlive(keepAlive).SetPingTimeout(patience).SetConnectTimeout(patience).SetWriteTimeout(patience).
		SetCustomOpenConnectionFn(func(*url.URL, paho.ClientOptions) (net.Conn, error) { return conn, nil }).
		SetConnectionLostHandler(func(_ paho.Client, err error) { s.end(fmt.Errorf("the connection was lost: %w", err)) })
	options.MaxIncomingPacketSize = maxPayload + 2*maxTopic
	if will != nil {
		options.SetBinaryWill(will.Topic, will.Payload, 1, will.Retained)
	}
	s.paho = paho.NewClient(options)
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	token := s.paho.Connect()
	token.Wait()
	if token.Error() != nil {
		s.close()
		return nil, fmt.Errorf("sign in at %s: %w", config.URL, token.Error())
	}
	return s, nil
}

func (s *session) close() {
	s.end(errors.New("the connection was closed"))
	s.paho.Disconnect(500)
	_ = s.conn.Close()
}

func (s *session) subscribe(to subscription) error {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	var token paho.Token
	err := s.await(ctx, func() paho.Token {
		token = s.paho.Subscribe(to.filter, 0, func(_ paho.Client, m paho.Message) {
			to.handle(Message{Topic: m.Topic(), Payload: m.Payload(), Retained: m.Retained()})
		})
		return token
	})
	if err == nil && token.(*paho.SubscribeToken).Result()[to.filter] == refused {
		err = errors.New("the broker's access rules forbid it")
	}
	if err != nil {
		return fmt.Errorf("subscribe to %s: %w", to.filter, err)
	}
	return nil
}

// await sends a packet and waits for its acknowledgement. Paho's send blocks on a stalled
// socket, for at most patience, so it runs aside.
func (s *session) await(ctx context.Context, send func() paho.Token) error {
	sent := make(chan paho.Token, 1)
	go func() { sent <- send() }()
	var token paho.Token
	var acknowledged <-chan struct{}
	for {
		select {
		case token = <-sent:
			acknowledged = token.Done()
		case <-acknowledged:
			if _, broken := errors.AsType[*net.OpError](token.Error()); broken {
				s.end(token.Error()) // paho says so only later, and the next message would be in doubt too
			}
			return token.Error()
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
