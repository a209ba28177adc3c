//go:build interop

package oauth

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/owner"
	"comstar/internal/dev/wait"
)

// A client is a running program that takes JSON-RPC requests on its standard input, and keeps its tokens in its home folder.
type client struct {
	t               *testing.T
	home            string
	input           io.Writer
	answers, screen *owner.Screen
	sent            int
}

func startClient(t *testing.T, cmd *exec.Cmd) *client {
	c := &client{t: t, home: cmd.Dir, answers: &owner.Screen{}, screen: &owner.Screen{}}
	var err error
	c.input, err = cmd.StdinPipe()
	must.Succeed(t, err)
	cmd.Stdout = c.answers
	start(t, cmd, c.screen)
	return c
}

func (c *client) send(method, params string) {
	c.sent++
	_, err := fmt.Fprintf(c.input, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.sent, method, params)
	must.Succeed(c.t, err)
}

func (c *client) switchOn(room string) {
	c.send("tools/call", fmt.Sprintf(`{"name":"home_lights_set_state","arguments":{"room":%q,"state":"on"}}`, room))
}

// answer waits for the response to the last request, and requires these words in it.
func (c *client) answer(words string) {
	c.t.Helper()
	var found string
	wait.For(c.t, "the client's answer", func() bool {
		for line := range strings.Lines(c.answers.String()) {
			var response struct{ ID int }
			if json.Unmarshal([]byte(line), &response) == nil && response.ID == c.sent {
				found = line
			}
		}
		return found != ""
	})
	if !strings.Contains(found, words) {
		c.t.Fatalf("want %s in %s", words, found)
	}
}

type tokens struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
}

func (c *client) tokens() (kept tokens) {
	c.t.Helper()
	wait.For(c.t, "the client to store its tokens", func() bool {
		_ = filepath.WalkDir(c.home, func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, "tokens.json") {
				data, _ := os.ReadFile(path)
				_ = json.Unmarshal(data, &kept)
			}
			return nil
		})
		return kept.Access != "" && kept.Refresh != ""
	})
	return kept
}
