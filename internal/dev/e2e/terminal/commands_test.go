package terminal_test

import (
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

func TestPairingRefusals(t *testing.T) {
	t.Parallel()
	hub, other := rig.StartHub(t), rig.StartHub(t)
	first, second := rig.NewTerminal(t), rig.NewTerminal(t)
	ticket := hub.Run("invite", "kitchen").OK()
	first.Run("pair", ticket).OK()
	first.Run("pair", ticket).OK() // as when the first answer is lost

	withdrawn := hub.Run("invite", "cellar").OK()
	hub.Run("unpair", "cellar").OK()
	for words, bad := range map[string]string{
		"not a ticket":                "hello",
		"cut short or mistyped":       ticket[:len(ticket)-3],
		"has used this ticket":        ticket,
		"expired":                     hub.Run("invite", "attic", "--ttl", "1ns").OK(),
		"does not know this ticket":   withdrawn,
		"does not hold the hub's key": hub.Run("invite", "attic", "--address", other.Tunnel).OK(),
	} {
		refused := second.Run("pair", bad)
		if refused.Code == 0 || !strings.Contains(refused.Stderr, words) {
			t.Errorf("want a refusal that says %q, got status %d and %q", words, refused.Code, refused.Stderr)
		}
	}
	var terminals []struct{ Room string }
	if hub.Run("terminals", "--json").JSON(&terminals); len(terminals) != 1 || terminals[0].Room != "kitchen" {
		t.Errorf("the terminals are %v", terminals)
	}
	if listed := other.Run("terminals", "--json").OK(); listed != "[]" {
		t.Errorf("the other hub has %s", listed)
	}
}

func TestReplacingAndUnpairing(t *testing.T) {
	t.Parallel()
	hub, old, client := kitchen(t)
	invite := hub.Run("invite", "Kitchen")
	if !strings.Contains(invite.Stderr, "already paired") {
		t.Errorf("invite does not warn: %s", invite.Stderr)
	}
	fresh := rig.NewTerminal(t)
	fresh.Start()
	fresh.Post("volume", `{"percent":7}`).Want(200)
	fresh.Run("pair", invite.OK()).OK()
	until(t, client, "volume_get", `{"percent":7}`)
	old.WaitLog("not paired with the hub")

	hub.Run("unpair", "KITCHEN").OK()
	client.Call("volume_get", nil).Fails(tool.Unavailable)
	hub.Restart()
	fresh.Restart()
	fresh.WaitLog("not paired with the hub")
	if listed := hub.Run("terminals", "--json").OK(); listed != "[]" {
		t.Errorf("the terminals are %s", listed)
	}
}

func TestTheOperatorListsAndCalls(t *testing.T) {
	t.Parallel()
	hub, term, _ := kitchen(t)
	var tools []struct{ Name string }
	if hub.Run("tools", "--json").JSON(&tools); len(tools) != len(terminal.Specs())+len(terminal.HubSpecs()) {
		t.Errorf("the tools are %v", tools)
	}
	for command, words := range map[string]string{"tools": "percent [room]", "terminals": "online", "token list": "resident"} {
		if table := hub.Run(strings.Fields(command)...).OK(); !strings.Contains(table, words) {
			t.Errorf("%s does not show %q:\n%s", command, words, table)
		}
	}
	set := hub.Run("call", "volume_set", "percent=35", "room=kitchen").OK()
	if canonical(set) != canonical(`{"ok":true,"percent":35,"muted":false}`) || !volumeIs(term, 35)() {
		t.Errorf("call printed %s", set)
	}
	refused := hub.Run("call", "volume_set", "percent=loud")
	if refused.Fails(1, "whole number"); !strings.Contains(refused.Stdout, `"INVALID_PARAMS"`) {
		t.Errorf("a failed call printed %s", refused.Stdout)
	}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	for _, c := range []struct {
		args  []string
		code  int
		words string
	}{
		{nil, 2, "--help"},
		{[]string{"dance"}, 2, "--help"},
		{[]string{"invite"}, 2, "room"},
		{[]string{"invite", "all"}, 1, "reserved"},
		{[]string{"invite", "a/b"}, 1, "not valid"},
		{[]string{"invite", "hall", "--address", "nowhere"}, 1, "HOST:PORT"},
		{[]string{"invite", "hall", "--ttl", "0s"}, 1, "cannot last"},
		{[]string{"unpair", "hall"}, 1, "no terminal"},
		{[]string{"token", "create", "../resident"}, 1, "not valid"},
		{[]string{"token", "create", "resident", "--rooms", ""}, 2, "may not be empty"},
		{[]string{"token", "create", "resident", "--agent", ""}, 2, "may not be empty"},
		{[]string{"token", "revoke", "none"}, 1, "no token"},
		{[]string{"call", "fly"}, 1, "no tool"},
		{[]string{"call", "volume_set", "35"}, 2, "name=value"},
		{[]string{"stdio", "--url", hub.URL + "/mcp"}, 2, "COMSTAR_TOKEN"},
		{[]string{"terminals", "--data", t.TempDir()}, 1, "no hub is running"},
	} {
		out := hub.Run(c.args...)
		if out.Fails(c.code, c.words); out.Stdout != "" {
			t.Errorf("%q failed, yet printed %q", c.args, out.Stdout)
		}
	}
	for _, list := range [][]string{{"terminals"}, {"token", "list"}} {
		if got := hub.Run(slices.Concat(list, []string{"--json"})...).OK(); got != "[]" {
			t.Errorf("%q printed %q", list, got)
		}
	}
}
