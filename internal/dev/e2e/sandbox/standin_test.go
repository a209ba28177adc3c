package sandbox

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/rig"
	"comstar/internal/hub/operator"
)

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "shell-server":
		serveShell()
	case len(os.Args) > 2 && os.Args[1] == "operate":
		if _, err := operator.Terminals.Send(context.Background(), os.Args[2], operator.None{}); err != nil {
			log.Fatal(err)
		}
	default:
		rig.Main(m)
	}
}

// serveShell is a stdio server whose one tool runs a script.
func serveShell() {
	type input struct {
		Script string `json:"script"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "shell", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "sh"}, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
		out, err := exec.Command("sh", "-ec", in.Script).CombinedOutput()
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprintf("%t %s", err == nil, out)}}}, nil, nil
	})
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func self() string {
	path, _ := os.Executable()
	return path
}

func provider(id, more string) string {
	return fmt.Sprintf("id: %s\ncommand: [%q, shell-server]\n%s", id, self(), more)
}

// A shell runs scripts in a hosted child.
type shell struct {
	t      *testing.T
	client *rig.Client
}

func (s shell) run(script string) (out string, ok bool) {
	s.t.Helper()
	result, err := s.client.CallTool(s.t.Context(), &mcp.CallToolParams{Name: "sh", Arguments: rig.Args{"script": script}})
	if err != nil {
		s.t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		s.t.Fatalf("%s: %s", script, text)
	}
	verdict, out, _ := strings.Cut(text, " ")
	return strings.TrimSpace(out), verdict == "true"
}

func (s shell) can(script string) string {
	s.t.Helper()
	out, ok := s.run(script)
	if !ok {
		s.t.Errorf("the child cannot %s: %s", script, out)
	}
	return out
}

func (s shell) cannot(scripts ...string) {
	s.t.Helper()
	for _, script := range scripts {
		if _, ok := s.run(script); ok {
			s.t.Errorf("the child can %s", script)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func link(t *testing.T, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
}

// writeCertificate makes the files cert and key.
func writeCertificate(t *testing.T, folder string) {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	write(t, folder+"/cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	write(t, folder+"/key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}
