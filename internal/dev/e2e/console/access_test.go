package console

import (
	"strings"
	"testing"

	"comstar/internal/dev/rig"
)

func TestTokensAndTicketsShowWhatTheyAllow(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t, configured(t, map[string]string{"agent.yaml": `
mcp:
  services:
    - {builtin: home.lights, backend: {type: simulated}}
    - {builtin: home.security, backend: {type: simulated}}
`}))
	hub.AddTerminal("Kitchen")
	hub.Token("cook", "--rooms", "kitchen")
	b := openBrowser(t)
	b.open(hub.Run("console").OK())

	b.open(hub.URL + "/console/people")
	if reach := b.read("#user-cook", "textContent"); strings.Contains(reach, "home.security") {
		t.Fatalf("a token for the kitchen shows as %s", reach)
	}
	b.press("#connect summary")
	b.keys("#connect [name=rooms][value=kitchen]", " ")
	b.keys("#connect [name=allow][value='home.security']", " ")
	b.keys("#connect [name=user]", "ada\r")
	b.see("#user-ada .roomless", "home.security")
	if reach := b.read("#user-ada .reach", "textContent"); strings.Contains(reach, "home.security") || !strings.Contains(reach, "in kitchen") {
		t.Errorf("it shows as %s", reach)
	}
	hub.WaitLog(`"created a token" audit=access by=console .* allow=home.security`)
	b.glance("allow")
	b.press("#user-ada [name=token]")
	hub.WaitLog(`"revoked a token" audit=access by=console`)

	hub.Run("invite", "Garage").OK()
	b.open(hub.URL)
	b.keys("#add [name=room]", "Kitchen\r")
	b.see("#room-kitchen", "Using it replaces this terminal")
	b.glance("tickets")
	b.press("#room-kitchen [name=ticket]")
	b.miss("#room-kitchen [name=ticket]")
	hub.WaitLog(`(?s)"created a ticket" audit=access by=console.*"withdrew a ticket" audit=access by=console`)
	if !hub.Online("Kitchen") {
		t.Error("withdrawing a ticket unpaired the room")
	}
}
