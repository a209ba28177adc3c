package ctl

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

// LinkGoogle asks a user for consent, and stores the grant, whether or not a hub runs.
func (h Hub) LinkGoogle(name string) error {
	user, err := google.UserID(name)
	if err != nil {
		return err
	}
	// Learn of a hub that may not be operated before asking for consent.
	if _, err := h.googleAccounts(); err != nil {
		return err
	}
	grant, err := h.askConsent(user)
	if err != nil {
		return err
	}
	_, err = operator.LinkGoogle.Send(h.Ctx, h.Data, admin.GoogleLink{User: user, Grant: grant})
	if errors.Is(err, operator.ErrNoHub) {
		h.Hintf("No hub is running on %s, so the token waits there for one.", h.Data)
		err = google.Open(h.Data).Save(user, grant)
	}
	if err != nil {
		return err
	}
	account := cmp.Or(grant.Email, "an account whose address Google did not give")
	_, err = fmt.Fprintf(h.Out, "linked %s to %s\n", user, cli.Printable(account))
	return err
}

func (h Hub) askConsent(user string) (google.Grant, error) {
	link, err := google.FromEnv(os.Getenv).Begin()
	if err != nil {
		return google.Grant{}, err
	}
	defer link.Close()
	h.Hintf("Open this page, and sign in as %s:\n\n%s\n", user, link.URL)
	h.Hintf("A browser on another machine ends at a page on 127.0.0.1 that fails to load. Paste that page's address here.")
	go func() { // a read of stdin cannot be interrupted, so this ends with the program
		for lines := bufio.NewScanner(h.In); lines.Scan(); {
			if strings.TrimSpace(lines.Text()) == "" {
				continue
			}
			if err := link.Redirected(lines.Text()); err != nil {
				h.Hintf("%s", err)
			}
		}
	}()
	return link.Wait(h.Ctx)
}

// UnlinkGoogle deletes a user's grant, whether or not a hub runs.
func (h Hub) UnlinkGoogle(user string) error {
	if _, err := h.googleAccounts(); err != nil {
		return err
	}
	_, err := operator.UnlinkGoogle.Send(h.Ctx, h.Data, user)
	if errors.Is(err, operator.ErrNoHub) {
		err = google.Open(h.Data).Remove(user)
	}
	if err == nil {
		h.Hintf("The token is deleted. To end the grant at Google too, see https://myaccount.google.com/connections")
	}
	return err
}

func (h Hub) ListGoogleAccounts(format cli.Listing) error {
	accounts, err := h.googleAccounts()
	if err != nil {
		return err
	}
	return cli.List(h.Env, format, accounts, "USER\tEMAIL\tLINKED\tPROBLEM", func(a google.Account) []string {
		return []string{a.User, a.Email, a.Updated, a.Problem}
	})
}

// googleAccounts reads the folder itself if no hub runs, after finishing any restore that was interrupted there.
func (h Hub) googleAccounts() ([]google.Account, error) {
	accounts, err := operator.GoogleAccounts.Send(h.Ctx, h.Data, operator.None{})
	if errors.Is(err, operator.ErrNoHub) {
		if err := backup.LockAndFinishRestore(h.Data); err != nil {
			return nil, err
		}
		return google.Open(h.Data).List(), nil
	}
	return accounts, err
}
