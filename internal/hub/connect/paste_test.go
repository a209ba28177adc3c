package connect

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"comstar/internal/hub/access"
)

const secret = "cst_made-up"

func setupFor(t *testing.T, id, url string) Setup {
	t.Helper()
	client, err := Find(id)
	if err != nil {
		t.Fatal(err)
	}
	return client.Setup(Target{URL: url, Program: "/usr/bin/comstar"}, access.Token{}, secret)
}

func TestEachClientHasItsOwnSentenceAndOneCopyOfTheSecret(t *testing.T) {
	sentences := map[string]bool{}
	for _, client := range Clients() {
		setup := setupFor(t, client.ID, "https://hub.example")
		if sentences[setup.Where] {
			t.Errorf("%s has another client's sentence: %s", client.ID, setup.Where)
		}
		sentences[setup.Where] = true
		if strings.Count(setup.Paste, secret) != 1 || strings.Contains(setup.Where+strings.Join(setup.Notes, ""), secret) {
			t.Errorf("%s: got %+v", client.ID, setup)
		}
	}
}

func TestClientsWaitLongerThanASlowCall(t *testing.T) {
	for id, want := range map[string]string{
		claudeCode: `"timeout": 630000`, gemini: `"timeout": 630000`, opencode: `"timeout": 630000`,
		inspector: `"requestTimeout": 630000`, codex: "\ntool_timeout_sec = 630", mcpRemote: `"630"`,
	} {
		if paste := setupFor(t, id, "https://hub.example").Paste; !strings.Contains(paste, want) {
			t.Errorf("%s: want %s in %s", id, want, paste)
		}
	}
}

func TestMCPRemotesArguments(t *testing.T) {
	for url, plain := range map[string]bool{"https://hub.example": false, "http://192.168.1.2:8770": true} {
		var file map[string]map[string]server
		if err := json.Unmarshal([]byte(setupFor(t, mcpRemote, url).Paste), &file); err != nil {
			t.Fatal(err)
		}
		args := file["mcpServers"]["comstar"].Args
		if !slices.Contains(args, url+"/mcp") || slices.Contains(args, "--allow-http") != plain {
			t.Errorf("for %s they are %q", url, args)
		}
		if strings.Contains(strings.Join(args, " "), secret) {
			t.Errorf("the secret is in %q", args)
		}
	}
}
