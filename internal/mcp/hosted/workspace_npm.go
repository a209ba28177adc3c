package hosted

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"comstar/internal/protocol/tool"
)

// This file is the adapter for npm's mcp-server-google-workspace. It follows the public source, which is of version 0.1.5.

// fewerMails replaces the server's default of 50 mails, each with its body.
const fewerMails = 10

// wordMe is what the server replaces with the sender's address, even inside another address.
var wordMe = regexp.MustCompile(`\bme\b`)

func listsMails(name string) bool {
	return name == "gmail_list_emails" || name == "gmail_search_emails"
}

func announceFewerMails(listing tool.Listing) tool.Listing {
	if !listsMails(listing.Name) || !listing.Takes("maxResults") {
		return listing
	}
	return withProperty(listing, "maxResults", map[string]any{
		"type": "number", "default": fewerMails, "description": fmt.Sprintf("The most mails to return; %d if left out.", fewerMails),
	})
}

func npmWorkspaceArguments(c *adaptedCall) error {
	switch {
	case listsMails(c.Name) && c.args["maxResults"] == nil:
		c.set("maxResults", fewerMails)
	case c.Name == "calendar_list_events":
		c.addZone("date")
	case c.Name == "gmail_send_email":
		if c.text("body") != "" {
			c.set("body", "\n"+c.text("body")) // the server drops the blank line that ends the headers
		}
		var recipients []string
		if json.Unmarshal(c.args["to"], &recipients) != nil {
			recipients = []string{c.text("to")}
		}
		to := strings.Join(recipients, ", ")
		if wordMe.MatchString(to) {
			c.set("to", shieldMe(to))
		}
	}
	return nil
}

// shieldMe writes "me" in capitals, which the server leaves alone, unless it is a whole recipient: ada@proton.ME.
func shieldMe(to string) string {
	recipients := strings.Split(to, ",")
	for i, recipient := range recipients {
		if strings.TrimSpace(recipient) != "me" {
			recipients[i] = wordMe.ReplaceAllString(recipient, "ME")
		}
	}
	return strings.Join(recipients, ",")
}
