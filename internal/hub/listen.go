package hub

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"comstar/internal/hub/connect"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/crowd"
	"comstar/internal/platform/delivery"
	"comstar/internal/platform/machine"
	"comstar/internal/platform/mdns/announce"
	"comstar/internal/platform/origin"
	"comstar/internal/platform/panics"
)

const (
	headerTimeout = 5 * time.Second
	drainTimeout  = 10 * time.Second
)

type listeners struct {
	mcp, tunnel, operator net.Listener
	url                   string // as this machine reaches the MCP listener
	site                  connect.Site
	origin                origin.Policy
	certificate           *certificate // nil without TLS
}

func listen(o Options) (_ *listeners, err error) {
	l := &listeners{}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	hosts := slices.Clone(o.AllowHosts)
	if o.URL != "" {
		public, err := connect.ParseURL(o.URL)
		if err != nil {
			return nil, err
		}
		l.site.Public, hosts = public.String(), append(hosts, public.Hostname())
	}
	l.tunnel, err = machine.Listen("tcp", o.TunnelListen)
	if err != nil {
		return nil, fmt.Errorf("listen for terminals: %w; choose another --tunnel-listen", err)
	}
	l.mcp, err = machine.Listen("tcp", o.Listen)
	if err != nil {
		return nil, fmt.Errorf("listen for MCP clients: %w; choose another --listen", err)
	}
	l.mcp = crowd.Listen(l.mcp)
	l.site.Bound = l.mcp.Addr().(*net.TCPAddr).AddrPort()
	l.origin = origin.Policy{Exposed: !l.site.Bound.Addr().IsLoopback(), Hosts: hosts}
	if o.TLSCert != "" {
		l.certificate = &certificate{certFile: o.TLSCert, keyFile: o.TLSKey, log: o.Log, checks: rate.NewLimiter(1, 1)}
		if err := l.certificate.load(); err != nil {
			return nil, err
		}
		leaf := l.certificate.current.Leaf
		l.site.Certificate = leaf
		if !l.origin.Exposed { // a forwarded port is reached by a name on the certificate
			l.origin.Hosts = append(l.origin.Hosts, leaf.DNSNames...)
		}
		l.mcp = tls.NewListener(l.mcp, &tls.Config{GetCertificate: l.certificate.get})
	} else if l.origin.Exposed {
		o.Log.Warn("serving plain HTTP beyond loopback, so tokens cross the network unencrypted; use --tls-cert and --tls-key",
			"listen", o.Listen)
	}
	l.url = l.site.Local()
	l.operator, err = operator.Listen(o.Data)
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (l *listeners) close() {
	for _, listener := range []net.Listener{l.mcp, l.tunnel, l.operator} {
		if listener != nil {
			_ = listener.Close()
		}
	}
}

// serveHTTP serves until ctx ends. Requests then have drainTimeout to finish,
// after which they are cancelled, which gives their callers an error code.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	requests, cancelWith := context.WithCancelCause(context.Background())
	cancelRequests := func() { cancelWith(errors.New("the hub is stopping")) }
	defer cancelRequests()
	server := &http.Server{
		Handler:           panics.Handler(delivery.Handler(handler), log),
		ConnContext:       delivery.ConnContext,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    28 << 10, // net/http allows 4 KiB more
		BaseContext:       func(net.Listener) context.Context { return requests },
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	crowd.Watch(server)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	defer time.AfterFunc(drainTimeout, cancelRequests).Stop()
	grace, cancel := context.WithTimeout(context.Background(), drainTimeout+time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// announce answers terminals that look for the hub by mDNS, until ctx ends.
func (h *hub) announce(ctx context.Context) {
	bound := h.listeners.tunnel.Addr().(*net.TCPAddr)
	if bound.IP.IsLoopback() {
		return
	}
	if err := announce.Serve(ctx, h.publicKey(), bound); err != nil && ctx.Err() == nil {
		h.Log.Warn("terminals cannot find the hub by themselves; give it a fixed address, and pair them with tickets", "why", err)
	}
}
