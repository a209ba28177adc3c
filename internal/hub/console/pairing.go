package console

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/fleet"
	"comstar/internal/protocol/card"
)

const ticketLife = 24 * time.Hour

func (c *Console) addRoom(r *http.Request) (outcome, error) {
	name := strings.TrimSpace(r.PostFormValue("room"))
	invitation := admin.Invitation{Room: name, Addresses: strings.Fields(r.PostFormValue("address")), TTL: ticketLife}
	ticket, err := c.admin.Invite(r.Context(), invitation)
	if err != nil {
		return outcome{}, err
	}
	result := outcome{
		Text:   "The ticket for " + name + " works once, within 24 hours.",
		Ticket: ticket.Text,
		Paste:  "comstar-bridge pair - <<END\n" + ticket.Text + "\nEND\ncomstar-bridge run",
		Notes:  []string{"The terminal will dial " + strings.Join(ticket.Addresses, ", ") + "."},
		While:  "unused-" + fleet.TicketID(ticket.Text),
	}
	if ticket.Replaces {
		result.Text += " That room already has a terminal, which this one will replace."
	}
	return result, nil
}

// fileLine starts a message about a card's file, which the person at a form has not seen.
var fileLine = regexp.MustCompile(regexp.QuoteMeta(card.FileName) + `:\d+: `)

// cardFile makes comstar.yaml from the form as it is now. The hub keeps nothing of it.
func (c *Console) cardFile(r *http.Request) (outcome, error) {
	wifi := card.WiFi{
		Name: r.PostFormValue("wifi"), Password: r.PostFormValue("password"), Open: r.PostFormValue("open") != "",
		Country: strings.TrimSpace(r.PostFormValue("country")),
	}
	switch {
	case wifi.Name == "" && (wifi.Password != "" || wifi.Open):
		return outcome{}, errors.New("give the Wi-Fi network's name")
	case wifi.Name != "" && wifi.Password == "" && !wifi.Open:
		return outcome{}, errors.New("give the Wi-Fi password, or tick that the network has none")
	}
	file, warnings, err := card.Render(nil, card.Settings{Ticket: r.PostFormValue("ticket"), WiFi: wifi})
	if err != nil {
		return outcome{}, errors.New(fileLine.ReplaceAllString(err.Error(), ""))
	}
	result := outcome{Text: "The file has no Wi-Fi, so the terminal needs a cable.", Card: dataURL("application/yaml", file)}
	if wifi.Name != "" {
		result.Text = "The file joins the Wi-Fi network " + wifi.Name + "."
	}
	for _, warning := range warnings {
		result.Notes = append(result.Notes, fileLine.ReplaceAllString(warning, ""))
	}
	return result, nil
}

func (c *Console) approve(r *http.Request) (outcome, error) {
	approved, err := c.admin.Approve(r.Context(), admin.Approval{Code: r.PostFormValue("code"), Room: r.PostFormValue("room")})
	if err != nil {
		return outcome{}, err
	}
	return outcome{Text: approved.Summary(), Notes: approved.Notes()}, nil
}

func (c *Console) removeRoom(r *http.Request) (outcome, error) {
	return outcome{}, c.admin.Unpair(r.Context(), r.PathValue("room"))
}

func (c *Console) withdraw(r *http.Request) (outcome, error) {
	return outcome{}, c.admin.WithdrawTicket(r.Context(), r.PostFormValue("ticket"))
}
