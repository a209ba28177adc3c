package terminal_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestOnlyAGoodTokenIsServed(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	token := hub.Token("resident")
	rig.HTTP(t, http.MethodGet, hub.URL+"/healthz", "").Want(http.StatusOK)
	for _, header := range []string{"", "Bearer", "Bearer wrong", "Basic " + token, token} {
		for _, path := range []string{"/mcp", kitchenPath, "/mcp?access_token=" + token} {
			response := rig.HTTP(t, http.MethodPost, hub.URL+path, listTools, "Authorization: "+header).Want(http.StatusUnauthorized)
			if !strings.HasPrefix(response.Header.Get("WWW-Authenticate"), "Bearer") {
				t.Errorf("the refusal's headers are %v", response.Header)
			}
		}
	}
	log := hub.Log()
	for i := range 200 {
		hub.Post("/mcp", fmt.Sprint("cst_", i), listTools).Want(http.StatusUnauthorized)
	}
	hub.Post("/mcp", token, listTools).Want(http.StatusOK)
	if grown := strings.Count(hub.Log()[len(log):], "\n"); grown > 5 {
		t.Errorf("a flood of bad tokens wrote %d lines of log", grown)
	}
}

func TestOriginAndHost(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t, rig.Flags("--allow-host", "hub.example"))
	token := hub.Token("resident")
	for header, want := range map[string]int{
		"Origin: " + hub.URL:                     http.StatusOK,
		"Origin: http://localhost:6274":          http.StatusOK,
		"Origin: https://hub.example":            http.StatusOK,
		"Host: hub.example":                      http.StatusOK,
		"Host: localhost":                        http.StatusOK,
		"Origin: https://other.example":          http.StatusForbidden,
		"Origin: http://localhost.other.example": http.StatusForbidden,
		"Origin: http://127.0.0.1.other.example": http.StatusForbidden,
		"Origin: null":                           http.StatusForbidden,
		"Host: other.example":                    http.StatusForbidden,
		"Host: hub.example.other.example":        http.StatusForbidden,
	} {
		posted, got := hub.Post("/mcp", token, listTools, header), rig.HTTP(t, http.MethodGet, hub.URL+"/healthz", "", header)
		if posted.Status != want || got.Status != want {
			t.Errorf("%s: POST gives %d and GET %d, want %d", header, posted.Status, got.Status, want)
		}
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	dir := rig.Files(t, map[string]string{
		"cert": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
		"key":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	hub := rig.StartHub(t, rig.Flags("--tls-cert", dir+"/cert", "--tls-key", dir+"/key"))
	hub.AddTerminal("kitchen")
	token := hub.Token("resident")
	client := rig.Connect(t, rig.Transport("https://"+hub.Address()+"/mcp", token, lender.Client().Transport), rig.Session, nil)
	client.Call("sleep_status", nil).Is(`{"sleeping":false}`)
	rig.HTTP(t, http.MethodGet, "http://"+hub.Address()+"/healthz", "").Want(http.StatusBadRequest)

	serve(t, "--tls-cert", dir+"/cert").Fails(2, "--tls-key")
	serve(t, "--tls-cert", dir+"/key", "--tls-key", dir+"/cert").Fails(1, "PEM files")
}

// serve runs a hub that is expected not to start.
func serve(t *testing.T, flags ...string) rig.Output {
	t.Helper()
	return rig.Run(t, nil, rig.HubProgram, append([]string{"serve", "--listen", "127.0.0.1:0", "--tunnel-listen", "127.0.0.1:0"}, flags...)...)
}

func TestASecondHubIsRefused(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	serve(t, "--data", hub.Data).Fails(1, "another hub is already running")
	serve(t, "--listen", hub.Address()).Fails(1, "choose another --listen")
	hub.Post("/mcp", hub.Token("resident"), listTools).Want(http.StatusOK)
}

// dial starts a raw request to /mcp, and returns all that the hub says before it hangs up.
func dial(t *testing.T, hub *rig.Hub, rest string) string {
	t.Helper()
	conn, err := net.Dial("tcp", hub.Address())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(wait.Patience))
	_, _ = io.WriteString(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"+rest)
	answer, err := io.ReadAll(conn)
	if err != nil && len(answer) == 0 {
		t.Fatalf("the hub neither answered nor hung up: %v", err)
	}
	return string(answer)
}

func TestBodiesAreLimitedTo4MiB(t *testing.T) {
	t.Parallel()
	const limit = 4 << 20
	hub := rig.StartHub(t)
	token := hub.Token("resident")
	full := listTools + strings.Repeat(" ", limit-len(listTools))
	if response := hub.Post("/mcp", token, full).Want(http.StatusOK); !strings.Contains(string(response.Body), "play_tone") {
		t.Errorf("a request at the limit gave %.200s", response.Body)
	}
	for name, rest := range map[string]string{
		"declared, and never sent": fmt.Sprintf("Content-Length: %d\r\n\r\n", limit+1),
		"in chunks":                fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s \r\n0\r\n\r\n", limit+1, full),
	} {
		if answer := dial(t, hub, "Authorization: Bearer "+token+"\r\n"+rest); !strings.HasPrefix(answer, "HTTP/1.1 413") {
			t.Errorf("one byte too many, %s, gave %.200q", name, answer)
		}
	}
}
