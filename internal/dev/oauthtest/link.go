package oauthtest

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
)

// Link runs `comstar google link`. The browser comes back by itself, or else its address is pasted.
func (s *Server) Link(t *testing.T, data, user string, paste bool) {
	t.Helper()
	cmd := rig.Command(t, s.Env(), rig.Binary(t, rig.HubProgram), "google", "link", user, "--data", data)
	var stdout strings.Builder
	cmd.Stdout = &stdout
	stdin, _ := cmd.StdinPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var said string
	for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() + "\n" {
		if !strings.HasPrefix(lines.Text(), s.URL) {
			continue
		}
		if address := s.Consent(lines.Text(), user); paste {
			_, _ = io.WriteString(stdin, "a slip\n"+address+"\n")
		} else {
			rig.HTTP(t, http.MethodGet, address, "").Want(http.StatusOK)
		}
	}
	if err := cmd.Wait(); err != nil || !strings.Contains(stdout.String(), user+"@example.com") || strings.Contains(said+stdout.String(), "refresh-") {
		t.Fatalf("%v\n%s%s", err, said, &stdout)
	}
}
