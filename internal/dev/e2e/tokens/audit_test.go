package tokens_test

import (
	"regexp"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/hub/fleet"
)

func ticketsOf(hub *rig.Hub) (tickets []fleet.Ticket) {
	hub.Run("ticket", "list", "--json").JSON(&tickets)
	return tickets
}

func TestATicketForAPairedRoomIsListedAndWithdrawnAlone(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	pair(t, invite(hub, "hall")).OK()
	spare := invite(hub, "hall")
	tickets := ticketsOf(hub)
	if len(tickets) != 1 || !tickets[0].Replaces {
		t.Fatalf("the tickets are %+v", tickets)
	}
	hub.Run("ticket", "withdraw", tickets[0].ID).OK()
	hub.Restart()
	hub.Run("ticket", "withdraw", tickets[0].ID).Fails(1, "no unused ticket has the id")
	pair(t, spare).Fails(1, "does not know this ticket")
	requireRooms(t, hub, "hall")
}

func TestEveryChangeOfAccessLeavesALine(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	secrets := []string{hub.Token("ada", "--rooms", "hall"), hub.Run("connect", "open-webui").OK(), invite(hub, "hall"), invite(hub, "hall")}
	pair(t, secrets[3]).OK()
	pair(t, invite(hub, "hall")).OK()
	revoke(t, hub, "ada")
	hub.Run("unpair", "hall").OK()
	hub.Stop()

	var lines []string
	varying := regexp.MustCompile(` (token|ticket|terminal|expires)=\S+`)
	for _, match := range regexp.MustCompile(`level=INFO msg="(.*)" audit=access (.*)`).FindAllStringSubmatch(hub.Log(), -1) {
		lines = append(lines, match[1]+" "+varying.ReplaceAllString(match[2], " $1"))
	}
	const want = `created a token by=socket token user=ada rooms=hall
created a token by=socket token user=open-webui client=open-webui
created a ticket by=socket ticket room=hall expires
created a ticket by=socket ticket room=hall expires
used a ticket by=terminal ticket room=hall expires
withdrew a ticket by=terminal ticket room=hall expires why="another ticket paired its room"
paired a terminal by=terminal room=hall terminal
created a ticket by=socket ticket room=hall expires
used a ticket by=terminal ticket room=hall expires
unpaired a terminal by=terminal room=hall terminal why="a ticket paired its room anew"
paired a terminal by=terminal room=hall terminal
revoked a token by=socket token user=ada rooms=hall
unpaired a terminal by=socket room=hall terminal`
	if got := strings.Join(lines, "\n"); got != want {
		t.Errorf("the audit lines are\n%s", got)
	}
	for _, secret := range secrets {
		if strings.Contains(hub.Log(), secret) {
			t.Error("the log holds a secret")
		}
	}
}
