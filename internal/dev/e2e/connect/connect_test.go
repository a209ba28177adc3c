package connect

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/rig"
	"comstar/internal/hub/access"
	"comstar/internal/hub/connect"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { rig.Main(m) }

const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

type entry struct {
	Type, URL, Command string
	Args               []string
	Headers, Env       map[string]string
}

func parse(t *testing.T, out rig.Output, key string) entry {
	t.Helper()
	var file map[string]map[string]entry
	out.JSON(&file)
	return file[key]["comstar"]
}

func (e entry) transport(t *testing.T, base http.RoundTripper) mcp.Transport {
	if e.Command != "" {
		return &mcp.CommandTransport{Command: rig.Command(t, []string{"PATH=", "COMSTAR_TOKEN=" + e.Env["COMSTAR_TOKEN"]}, e.Command, e.Args...)}
	}
	token, ok := strings.CutPrefix(e.Headers["Authorization"], "Bearer ")
	if !ok {
		t.Fatalf("the headers are %v", e.Headers)
	}
	return rig.Transport(e.URL, token, base)
}

func tokens(hub *rig.Hub) (all []access.Token) {
	hub.Run("token", "list", "--json").JSON(&all)
	return all
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("got %q; want %q in it", got, want)
		}
	}
}

func TestWhatIsPrintedConnects(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	hub.AddTerminal("kitchen")
	works := func(transport mcp.Transport) {
		t.Helper()
		rig.Connect(t, transport, rig.Session, nil).Call("volume_set", rig.Args{"percent": 40}).OK()
	}
	for _, c := range []struct{ id, key, kind, hint string }{
		{"claude-code", "mcpServers", "http", "Do not commit"},
		{"claude-desktop", "mcpServers", "", "another machine, put comstar there"},
		{"gemini", "mcpServers", "http", "~/.gemini/settings.json"},
		{"opencode", "mcp", "remote", "~/.config/opencode/opencode.json"},
		{"inspector", "mcpServers", "http", "~/.mcp-inspector/mcp.json"},
		{"cursor", "mcpServers", "", "~/.cursor/mcp.json"},
		{"vscode", "servers", "http", "MCP: Open User Configuration"},
	} {
		out := hub.Run("connect", c.id, "--user", "Resident")
		server := parse(t, out, c.key)
		if server.Type != c.kind || filepath.IsAbs(server.Command) != (c.id == "claude-desktop") || strings.Contains(out.Stderr+strings.Join(server.Args, ""), "cst_") {
			t.Errorf("%s: got %+v and %q", c.id, server, out.Stderr)
		}
		contains(t, out.Stderr, c.hint, ":"+hub.Address()+" ", "ssh -N -L", "COMSTAR_LISTEN")
		works(server.transport(t, nil))
	}
	form := hub.Run("connect", "open-webui")
	contains(t, form.Stderr, "127.0.0.1 is not the hub")
	works(rig.Transport(regexp.MustCompile(`URL (\S+)`).FindStringSubmatch(form.Stderr)[1], form.OK(), nil))
	secretURL := hub.Run("connect", "home-assistant")
	contains(t, secretURL.Stderr, "2026.2 or later")
	works(&mcp.StreamableClientTransport{Endpoint: secretURL.OK()})
	table := regexp.MustCompile(`url = "(.*)"\n.*"Bearer (.*)"`).FindStringSubmatch(hub.Run("connect", "codex", "--user", "ada").OK())
	works(rig.Transport(table[1], table[2], nil))

	users := map[string]string{}
	for _, token := range tokens(hub) {
		users[token.Client] = token.User
	}
	const want = `{"claude-code":"resident","claude-desktop":"resident","codex":"ada","cursor":"resident","gemini":"resident",` +
		`"home-assistant":"home-assistant","inspector":"resident","open-webui":"open-webui","opencode":"resident","vscode":"resident"}`
	if got, _ := json.Marshal(users); string(got) != want {
		t.Errorf("the clients' users are %s", got)
	}
	contains(t, hub.Run("token", "list").OK(), "CLIENT ", " vscode")

	elsewhere := hub.Run("connect", "home-assistant", "--rooms", "hall").OK()
	rig.Connect(t, &mcp.StreamableClientTransport{Endpoint: elsewhere}, rig.Session, nil).
		Call("volume_set", rig.Args{"percent": 40, "room": "kitchen"}).Fails(tool.PermissionDenied)
}

func TestTheHelpAndTheManualNameEveryClient(t *testing.T) {
	t.Parallel()
	help := strings.Join(strings.Fields(rig.Run(t, nil, rig.HubProgram, "connect", "--help").OK()), " ")
	manual, err := os.ReadFile(filepath.Join(rig.Root(t), "docs", "reference", "clients.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, client := range connect.Clients() {
		contains(t, help, " "+client.ID)
		contains(t, string(manual), "| `"+client.ID+"`")
	}
}

func TestARefusalLeavesNoToken(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	hub.Run("connect", "emacs").Fails(2, "claude-code, claude-desktop")
	hub.Run("connect", "cursor", "--user", "").Fails(2, "not valid")
	hub.Run("connect", "cursor", "--agent", "nobody").Fails(1, "no agent")
	hub.Run("connect", "cursor", "--rooms", "a/b").Fails(1, "not valid")
	hub.Run("connect", "cursor", "--url", "hub:8770").Fails(1, "not a web address")
	hub.Run("connect", "cursor", "--url", "https://hub.example").Fails(1, "restart it with `--url https://hub.example`")
	hub.Run("token", "create", "resident", "--metrics", "--guest").Fails(2, "reaches no tool")

	unwritable, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer unwritable.Close()
	command := rig.Command(t, nil, rig.Binary(t, rig.HubProgram), "connect", "cursor", "--data", hub.Data)
	command.Stdout = unwritable
	if command.Run() == nil {
		t.Error("it succeeded with nowhere to print")
	}
	if left := tokens(hub); len(left) > 0 {
		t.Errorf("%+v are left", left)
	}
	rig.Run(t, []string{"COMSTAR_LISTEN="}, rig.HubProgram, "serve", "--data", hub.Data).Fails(2, "may not be empty")
}

// dialling sends every request to one loopback address, whatever its URL names.
func dialling(address string, trusted *x509.CertPool) *http.Transport {
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return &http.Transport{DisableKeepAlives: true, DialContext: dial, TLSClientConfig: &tls.Config{RootCAs: trusted}}
}

// certify returns the flags that serve httptest's certificate, which names example.com.
func certify(t *testing.T) (flags []string, trusted *x509.CertPool) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	both := slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	path := filepath.Join(rig.Files(t, map[string]string{"hub.pem": string(both)}), "hub.pem")
	trusted = x509.NewCertPool()
	trusted.AddCert(donor.Certificate())
	return []string{"--listen", ":0", "--tls-cert", path, "--tls-key", path}, trusted
}

func TestAClientAndABrowserGetInAtThePrintedURL(t *testing.T) {
	t.Parallel()
	secure, trusted := certify(t)
	for name, flags := range map[string][]string{"tls": secure, "wildcard": {"--listen", ":0"}, "proxy": {"--url", "http://Hub.example/"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub := rig.StartHub(t, rig.Flags(flags...))
			out, front := hub.Run("connect", "cursor"), hub.Address()
			server := parse(t, out, "mcpServers")
			if name == "proxy" {
				proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: front}))
				t.Cleanup(proxy.Close)
				front = proxy.Listener.Addr().String()
				contains(t, server.URL, "http://hub.example/mcp")
			}
			hint := hub.Run("token", "create", "resident").Stderr
			contains(t, hint, server.URL)
			if shown := hint + hub.Log(); strings.Contains(shown, "//[::]") || strings.Contains(server.URL, "127.0.0.1") != strings.Contains(out.Stderr, "no network address") {
				t.Errorf("it printed %s, and %s", server.URL, shown)
			}
			contains(t, strings.Join(rig.Connect(t, server.transport(t, dialling(front, trusted)), rig.Stateless, nil).Names(), " "), "volume_set")

			for page, want := range map[string]int{strings.TrimSuffix(server.URL, "/mcp"): http.StatusOK, "http://other.example": http.StatusForbidden} {
				request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, strings.NewReader(ping))
				request.Header = http.Header{"Origin": {page}, "Authorization": {server.Headers["Authorization"]}, "Content-Type": {"application/json"}}
				response, err := dialling(front, trusted).RoundTrip(request)
				if err != nil {
					t.Fatal(err)
				}
				_ = response.Body.Close()
				if response.StatusCode != want {
					t.Errorf("a page at %s got %d", page, response.StatusCode)
				}
			}
		})
	}
}
