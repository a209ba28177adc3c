//go:build interop

package hosted

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/oauthtest"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/rig"
)

const workspaceVersion = "2.2.1"

func TestWorkspaceMCP(t *testing.T) {
	peer.Meet(t, "workspace-mcp", workspaceVersion+", two users")
	dir := peer.PyPI(t, python, "workspace-mcp=="+workspaceVersion)
	if !rig.Isolated(t) {
		return
	}
	google, apis, probe := oauthtest.New(t), &googleAPIs{}, newProbe(t)
	env := append(google.Env(), houseZone, probe.env(), "HTTPLIB2_CA_CERTS="+standInForGoogle(t, apis))
	hub := host(t, example(t, "workspace_mcp")+"env_from: [PYTHONPATH, HTTPLIB2_CA_CERTS]", dir+"/bin", env...)
	before := listeners(t)

	workspaceContract(t, hub, google, apis, func() {
		hidden := append(tokenCopies(hub, "ada"), hub.Data+"/google/ada.json", hub.Data+"/hub.db")
		for _, pid := range probe.pids() {
			environment, _ := os.ReadFile("/proc/" + pid + "/environ")
			if strings.Contains(string(environment), "refresh-ada") {
				hidden = append(hidden, "/proc/"+pid+"/environ")
			}
		}
		if len(hidden) != 4 {
			t.Fatalf("want ada's child and its copy of her token, got %q", hidden)
		}
		probe.aim(hidden...)
	})

	probe.wantConfined()
	if after := listeners(t); !slices.Equal(before, after) {
		t.Errorf("%q listened, and now %q", before, after)
	}
	for _, pid := range probe.pids() {
		command, _ := os.ReadFile("/proc/" + pid + "/cmdline")
		if regexp.MustCompile("refresh-|sample-").Match(command) {
			t.Errorf("a secret is on a command line: %q", command)
		}
	}
	hub.Stop()
	if left := tokenCopies(hub, "ada"); left != nil {
		t.Errorf("%q outlived the child", left)
	}
}

// The server's source shows that the tools with these verbs, and no others, change nothing at Google.
var readingVerbs = regexp.MustCompile(`^(search|get|list|read|query|check|inspect|debug|render|generate)_`)

func TestEveryToolOfWorkspaceMCP(t *testing.T) {
	peer.Meet(t, "workspace-mcp, every tool", workspaceVersion+", 54 reads and 61 side effects")
	dir := peer.PyPI(t, python, "workspace-mcp=="+workspaceVersion)
	if !rig.Isolated(t) {
		return
	}
	google := oauthtest.New(t)
	everything, _, _ := strings.Cut(example(t, "workspace_mcp"), "\nargs:")
	hub := host(t, everything, dir+"/bin", google.Env()...)
	google.Link(t, hub.Data, "ada", false)
	ada := hub.Connect("/mcp", hub.Token("ada"))
	count := map[bool]int{}
	for name, listing := range listed(t, ada, "workspace") {
		read := readingVerbs.MatchString(name)
		wantClass(t, listing, read)
		count[read]++
	}
	if count[true] != 54 || count[false] != 61 {
		t.Errorf("there are %d reads and %d side effects", count[true], count[false])
	}
	says(t, ada, "workspace_generate_trigger_code", rig.Args{"trigger_type": "on_open", "function_name": "greet"}, "function onOpen")
	says(t, ada, "workspace_list_task_lists", rig.Args{}, "UNAVAILABLE", "lacks this tool's scope")
}

// tokenCopies lists the files that the hub has given to children for a user.
func tokenCopies(hub *rig.Hub, user string) []string {
	files, _ := filepath.Glob(hub.Data + "/.children/tmp/*/" + user + "@example.com.json")
	return files
}

// listeners are the addresses of this namespace's listening TCP sockets.
func listeners(t *testing.T) (addresses []string) {
	for _, table := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile("/proc/self/net/" + table)
		for _, match := range regexp.MustCompile(`(?m)^ *\d+: (\S+) \S+ 0A `).FindAllSubmatch(text, -1) {
			addresses = append(addresses, string(match[1]))
		}
	}
	if len(addresses) == 0 {
		t.Fatal("not even the hub listens")
	}
	slices.Sort(addresses)
	return addresses
}

// standInForGoogle serves Google's names on this namespace's loopback, for the programs that this goroutine starts.
// It returns the certificate that they must trust.
func standInForGoogle(t *testing.T, apis http.Handler) string {
	names := []string{"gmail.googleapis.com", "www.googleapis.com"}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must.Succeed(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "stand-in"}, DNSNames: names, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must.Succeed(t, err)
	dir := rig.Files(t, map[string]string{
		"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		"hosts":  "127.0.0.1 localhost " + strings.Join(names, " ") + "\n",
	})

	runtime.LockOSThread() // for good: the mounts are this thread's alone
	must.Succeed(t, syscall.Unshare(syscall.CLONE_NEWNS))
	must.Succeed(t, syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
	must.Succeed(t, syscall.Mount(dir+"/hosts", "/etc/hosts", "", syscall.MS_BIND, ""))

	listener, err := net.Listen("tcp", "127.0.0.1:443")
	must.Succeed(t, err)
	server := &httptest.Server{
		Listener: listener, Config: &http.Server{Handler: apis},
		TLS: &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}},
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return dir + "/ca.pem"
}
