package main

import (
	"cmp"
	"os"
	"os/user"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/protocol/caller"
)

type connectCommand struct {
	dataFlag
	Client string  `arg:"" help:"claude-code, claude-desktop, cursor, vscode, open-webui or home-assistant."`
	User   *string `help:"Whom the token is for. By default you, or for a client that people share, the client." placeholder:"USER"`
	grantFlags
	URL string `help:"Where the client finds the hub, if not where the hub thinks." placeholder:"URL"`
}

func (c *connectCommand) Run(env *cli.Env) error {
	client, err := connect.Find(c.Client)
	if err != nil {
		return cli.UsageError(err.Error())
	}
	var who string
	if c.User != nil {
		if who, err = caller.UserID(*c.User); err != nil {
			return cli.UsageError(err.Error())
		}
	} else if !client.Shared() {
		who = loginName()
	}
	grant, err := c.grant(who)
	if err != nil {
		return err
	}
	setup, err := operator.Connect.Send(env.Ctx, c.Data, admin.Connection{Client: client.ID, Grant: grant, URL: c.URL})
	if err != nil {
		return err
	}
	env.Hintf("%s", setup.Where)
	if err := printSecret(env, c.Data, setup.Token, setup.Paste); err != nil {
		return err
	}
	for _, note := range setup.Notes {
		env.Hintf("%s", note)
	}
	return nil
}

// loginName is empty unless the account is a person's, and its name can be a user id.
func loginName() string {
	var account string
	if current, err := user.Current(); err == nil {
		account = current.Username
	}
	id, _ := caller.UserID(cmp.Or(os.Getenv("SUDO_USER"), account))
	if id == "root" || id == "comstar" {
		return ""
	}
	return id
}
