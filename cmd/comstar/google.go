package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/backup"
	"comstar/internal/hub/google"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
)

type googleCommands struct {
	Link   googleLinkCommand   `cmd:"" help:"Pair a user with their Google account; needs $GOOGLE_CLIENT_ID and $GOOGLE_CLIENT_SECRET."`
	Unlink googleUnlinkCommand `cmd:"" help:"Delete a user's Google token."`
	List   googleListCommand   `cmd:"" help:"List the linked accounts, without their tokens."`
}

type googleLinkCommand struct {
	dataFlag
	User string `arg:"" help:"The user, as in 'comstar token create'."`
}

func (c *googleLinkCommand) Run(env *cli.Env) error {
	user, err := google.UserID(c.User)
	if err != nil {
		return err
	}
	// Learn of a hub that may not be operated before asking for consent.
	if _, err := googleAccounts(env, c.Data); err != nil {
		return err
	}
	grant, err := askConsent(env, user)
	if err != nil {
		return err
	}
	if _, err = operator.LinkGoogle.Send(env.Ctx, c.Data, admin.GoogleLink{User: user, Grant: grant}); errors.Is(err, operator.ErrNoHub) {
		env.Hintf("No hub is running on %s, so the token waits there for one.", c.Data)
		err = google.Open(c.Data).Save(user, grant)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(env.Out, "linked %s to %s\n", user, cli.Printable(cmp.Or(grant.Email, "an account whose address Google did not give")))
	return err
}

func askConsent(env *cli.Env, user string) (google.Grant, error) {
	link, err := google.FromEnv(os.Getenv).Begin()
	if err != nil {
		return google.Grant{}, err
	}
	defer link.Close()
	env.Hintf("Open this page, and sign in as %s:\n\n%s\n", user, link.URL)
	env.Hintf("A browser on another machine ends at a page on 127.0.0.1 that fails to load. Paste that page's address here.")
	go func() { // a read of stdin cannot be interrupted, so this ends with the program
		for lines := bufio.NewScanner(env.In); lines.Scan(); {
			if strings.TrimSpace(lines.Text()) == "" {
				continue
			}
			if err := link.Redirected(lines.Text()); err != nil {
				env.Hintf("%s", err)
			}
		}
	}()
	return link.Wait(env.Ctx)
}

type googleUnlinkCommand struct {
	dataFlag
	User string `arg:"" help:"The user."`
}

func (c *googleUnlinkCommand) Run(env *cli.Env) error {
	if _, err := googleAccounts(env, c.Data); err != nil {
		return err
	}
	_, err := operator.UnlinkGoogle.Send(env.Ctx, c.Data, c.User)
	if errors.Is(err, operator.ErrNoHub) {
		err = google.Open(c.Data).Remove(c.User)
	}
	if err == nil {
		env.Hintf("The token is deleted. To end the grant at Google too, see https://myaccount.google.com/connections")
	}
	return err
}

type googleListCommand struct {
	dataFlag
	cli.Listing
}

func (c *googleListCommand) Run(env *cli.Env) error {
	accounts, err := googleAccounts(env, c.Data)
	if err != nil {
		return err
	}
	return cli.List(env, c.Listing, accounts, "USER\tEMAIL\tLINKED\tPROBLEM", func(a google.Account) []string {
		return []string{a.User, a.Email, a.Updated, a.Problem}
	})
}

// googleAccounts also leaves a folder on which no hub runs fit to be written.
func googleAccounts(env *cli.Env, data string) ([]google.Account, error) {
	accounts, err := operator.GoogleAccounts.Send(env.Ctx, data, operator.None{})
	if errors.Is(err, operator.ErrNoHub) {
		if err := backup.MakeWhole(data); err != nil {
			return nil, err
		}
		return google.Open(data).List(), nil
	}
	return accounts, err
}
