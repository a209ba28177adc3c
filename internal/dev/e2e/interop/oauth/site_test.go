//go:build interop

package oauth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/owner"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestMain(m *testing.M) { rig.Main(m) }

// These are the manual's. They are free, since each test has a network of its own.
const (
	publicName = "hub.example.org"
	listen     = "127.0.0.1:8770"
)

const caddyVersion = "2.11.2"

func installCaddy(t *testing.T) string {
	return filepath.Join(peer.Conda(t, "caddy="+caddyVersion), "bin", "caddy")
}

// A site is a hub with lights in two rooms, as a client finds it.
type site struct {
	*rig.Hub
	config   string // its agent.yaml
	url      string // with no path
	web      *http.Client
	roots    string // the file of the certificate that a client must trust
	proxyLog *owner.Screen
}

func startSite(t *testing.T, config string, options ...rig.Option) *site {
	const lights = "mcp: {services: [{builtin: home.lights, backend: {type: simulated, rooms: [kitchen, hall]}}]}\n"
	file := filepath.Join(rig.Files(t, map[string]string{"agent.yaml": lights + config}), "agent.yaml")
	hub := rig.StartHub(t, append(options, rig.Flags("--config", file, "--listen", listen))...)
	return &site{Hub: hub, config: file, url: hub.URL, web: http.DefaultClient}
}

// goPublic does what docs/reference/outside.md says.
func (s *site) goPublic(t *testing.T, caddy string) {
	s.url = "https://" + publicName
	s.Restart(rig.Env("COMSTAR_PUBLIC_URL=" + s.url))
	home := rig.Files(t, map[string]string{"Caddyfile": caddyfile(t)})
	s.proxyLog = &owner.Screen{}
	start(t, rig.Command(t, []string{"HOME=" + home}, caddy, "run", "--config", filepath.Join(home, "Caddyfile")), s.proxyLog)
	wait.For(t, "Caddy's certificate", func() bool { return strings.Contains(s.proxyLog.String(), "certificate obtained successfully") })

	s.roots = filepath.Join(home, ".local/share/caddy/pki/authorities/local/root.crt")
	root, err := os.ReadFile(s.roots)
	must.Succeed(t, err)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(root)
	s.web = &http.Client{Transport: &http.Transport{
		TLSClientConfig:   &tls.Config{RootCAs: trusted},
		ForceAttemptHTTP2: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, network, "127.0.0.1:443")
		},
	}}
	wait.For(t, "Caddy to serve the hub", func() bool { return s.status(t, "/healthz", "") == http.StatusOK })
}

// caddyfile is the manual's, but that the certificate comes from an authority of Caddy's own, which nothing else is told to trust.
func caddyfile(t *testing.T) string {
	page, err := os.ReadFile(filepath.Join(rig.Root(t), "docs", "reference", "outside.md"))
	must.Succeed(t, err)
	block := regexp.MustCompile("(?s)```caddyfile\\s+{(.*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatal("the manual has no Caddyfile that begins with global options")
	}
	return "{\nlocal_certs\nskip_install_trust" + string(block[1])
}

// status is that of a GET, or 0 if there is no answer.
func (s *site) status(t *testing.T, path, token string) int {
	request, err := http.NewRequest(http.MethodGet, s.url+path, nil)
	must.Succeed(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := s.web.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// command prepares a client's program, with an /etc/hosts of its own that has the public name. Whatever it starts ends with it.
func (s *site) command(t *testing.T, home, node, program string, args ...string) *exec.Cmd {
	hosts := filepath.Join(rig.Files(t, map[string]string{"hosts": "127.0.0.1 localhost " + publicName + "\n"}), "hosts")
	env := []string{
		"HOME=" + home, "PATH=" + node + ":/usr/bin:/bin", "NODE_EXTRA_CA_CERTS=" + s.roots,
		"BROWSER=true", "DBUS_SESSION_BUS_ADDRESS=unix:path=" + home + "/no-bus",
	}
	unshare := []string{"--mount", "sh", "-c", `mount --bind "$0" /etc/hosts && exec "$@"`, hosts, program}
	cmd := rig.Command(t, env, "unshare", append(unshare, args...)...)
	cmd.Dir = home
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWPID
	return cmd
}

// A publisher serves a client ID metadata document over TLS.
type publisher struct {
	host, url string
	root      string // the file of its certificate
}

func publish(t *testing.T, name, redirect string) publisher {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"client_id":"https://%s/client.json","client_name":%q,"redirect_uris":[%q]}`, r.Host, name, redirect)
	}))
	t.Cleanup(server.Close)
	root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	dir := rig.Files(t, map[string]string{"root.crt": string(root)})
	return publisher{host: server.Listener.Addr().String(), url: server.URL + "/client.json", root: filepath.Join(dir, "root.crt")}
}

// start runs a program until the test ends. Its standard output goes to the screen too, unless it is taken.
func start(t *testing.T, cmd *exec.Cmd, screen *owner.Screen) {
	cmd.Stderr = screen
	if cmd.Stdout == nil {
		cmd.Stdout = screen
	}
	must.Succeed(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%q wrote:\n%s", cmd.Args, screen)
		}
	})
}
