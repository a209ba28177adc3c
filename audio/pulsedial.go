package audio

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jfreymuth/pulse/proto"
)

const serverTimeout = 2 * time.Second

// dialPulse connects to the sound server, which then signals changed whenever
// a device or its volume changes.
func dialPulse(changed chan<- struct{}) (*pulseBackend, error) {
	var failure error
	for _, server := range pulseServers() {
		p, err := dialServer(server, changed)
		if err == nil {
			return p, nil
		}
		failure = cmp.Or(failure, err)
	}
	return nil, fmt.Errorf("reach the sound server: %w", failure)
}

func pulseServers() []string {
	if servers := strings.Fields(os.Getenv("PULSE_SERVER")); len(servers) > 0 {
		return servers
	}
	runtime := cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Getuid()))
	return []string{filepath.Join(runtime, "pulse", "native"), "/run/pulse/native"}
}

// dialServer stands in for proto.Connect, which starts reading before it has a
// Callback and so panics if the server hangs up during the handshake.
func dialServer(server string, changed chan<- struct{}) (*pulseBackend, error) {
	socket := strings.TrimPrefix(server, "unix:")
	if !filepath.IsAbs(socket) {
		return nil, fmt.Errorf("%q is not a local socket (set PULSE_SERVER to unix:/PATH)", server)
	}
	conn, err := net.DialTimeout("unix", socket, serverTimeout)
	if err != nil {
		return nil, err
	}
	client := &proto.Client{Callback: func(message any) {
		if _, ok := message.(*proto.SubscribeEvent); ok {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}}
	client.SetTimeout(serverTimeout)
	client.Open(conn)
	if err := greet(client); err != nil {
		conn.Close()
		return nil, fmt.Errorf("greet %s: %w", socket, err)
	}
	return &pulseBackend{conn: conn, client: client, miniaudio: miniaudio{server: "unix:" + socket}}, nil
}

func greet(client *proto.Client) error {
	var auth proto.AuthReply
	if err := client.Request(&proto.Auth{Version: client.Version(), Cookie: pulseCookie()}, &auth); err != nil {
		return err
	}
	client.SetVersion(auth.Version)
	name := proto.PropList{"application.name": proto.PropListString("comstar")}
	if err := client.Request(&proto.SetClientName{Props: name}, &proto.SetClientNameReply{}); err != nil {
		return err
	}
	mask := proto.SubscriptionMaskSink | proto.SubscriptionMaskSource | proto.SubscriptionMaskServer
	return client.Request(&proto.Subscribe{Mask: mask}, nil)
}

// pulseCookie falls back to zeros, which suit a server that trusts its own user.
func pulseCookie() []byte {
	const size = 256
	path := cmp.Or(os.Getenv("PULSE_COOKIE"), filepath.Join(os.Getenv("HOME"), ".config", "pulse", "cookie"))
	if cookie, err := os.ReadFile(path); err == nil && len(cookie) == size {
		return cookie
	}
	return make([]byte, size)
}
