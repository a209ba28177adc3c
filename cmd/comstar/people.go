package main

import (
	"strings"

	"comstar/internal/hub/access"
	"comstar/internal/hub/admin"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/ctl"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
)

type tokenCommands struct {
	Create tokenCreateCommand `cmd:"" help:"Print a new bearer token."`
	List   tokenListCommand   `cmd:"" help:"List the tokens, without their secrets."`
	Revoke tokenRevokeCommand `cmd:"" help:"Revoke a token, and end its open streams."`
}

type grantFlags struct {
	Guest bool     `help:"Reach only what is marked guest_allowed, and never a terminal."`
	Agent *string  `help:"Reach only this agent's providers." placeholder:"ID"`
	Rooms []string `help:"Reach only these rooms." placeholder:"A,B"`
	Allow []string `help:"With --rooms, also reach these providers that belong to no room, such as home.security." placeholder:"NAME"`

	Expires *string `help:"End it after this long: 90m, 12h, 7d or never. By default a guest's lasts 24h, and others never expire." placeholder:"TIME"`
}

func (f grantFlags) request(user string) (in admin.TokenRequest, err error) {
	if f.Expires != nil {
		in.Expires, err = access.ParseLifetime(*f.Expires)
		if err != nil {
			return in, cli.UsageError("--expires: " + err.Error())
		}
	}
	in.Grant, err = f.grant(user)
	return in, err
}

// grant refuses an empty limit, as from an unset shell variable, which would grant everything.
func (f grantFlags) grant(user string) (access.Grant, error) {
	grant := access.Grant{User: user, Guest: f.Guest, Rooms: f.Rooms, Allow: f.Allow}
	if f.Agent != nil {
		grant.Agent = strings.TrimSpace(*f.Agent)
	}
	if (f.Agent != nil && grant.Agent == "") || (f.Rooms != nil && len(f.Rooms) == 0) {
		return grant, cli.UsageError("--agent and --rooms may not be empty; leave one out to set no limit")
	}
	if len(f.Allow) > 0 && len(f.Rooms) == 0 {
		return grant, cli.UsageError("--allow needs --rooms; a token that is not limited to rooms needs no provider allowed")
	}
	return grant, nil
}

type tokenCreateCommand struct {
	dataFlag
	User string `arg:"" help:"Whom the token is for."`
	grantFlags
	Metrics bool `help:"Reach /metrics and nothing else."`
}

func (c *tokenCreateCommand) Run(env *cli.Env) error {
	in, err := c.request(c.User)
	if err != nil {
		return err
	}
	if c.Metrics && in.Limited() {
		return cli.UsageError("a --metrics token reaches no tool, so it takes no --guest, --agent, --rooms or --allow")
	}
	return c.hub(env).CreateToken(in, c.Metrics)
}

type tokenListCommand struct{ listFlags }

func (c *tokenListCommand) Run(env *cli.Env) error { return c.hub(env).ListTokens(c.Listing) }

type tokenRevokeCommand struct {
	dataFlag
	ID string `arg:"" help:"The token's id, from 'comstar token list'."`
}

func (c *tokenRevokeCommand) Run(env *cli.Env) error {
	_, err := operator.RevokeToken.Send(env.Ctx, c.Data, c.ID)
	return err
}

type connectCommand struct {
	dataFlag
	Client string  `arg:"" help:"claude-code, claude-desktop, codex, gemini, opencode, cursor, vscode, open-webui, home-assistant, inspector or mcp-remote."`
	User   *string `help:"Whom the token is for. By default you, or for a client that people share, the client." placeholder:"USER"`
	grantFlags
	URL string `help:"Where the client finds the hub, if not where the hub thinks." placeholder:"URL"`
}

func (c *connectCommand) Run(env *cli.Env) error {
	client, err := connect.Find(c.Client)
	if err != nil {
		return cli.UsageError(err.Error())
	}
	user, err := ctl.UserFor(client, c.User)
	if err != nil {
		return cli.UsageError(err.Error())
	}
	in, err := c.request(user)
	if err != nil {
		return err
	}
	return c.hub(env).Connect(admin.Connection{Client: client.ID, Grant: in.Grant, Expires: in.Expires, URL: c.URL})
}

type faceCommands struct {
	Enroll faceEnrollCommand `cmd:"" help:"Teach vision a user's face, replacing any that it has."`
	List   faceListCommand   `cmd:"" help:"List the users whose faces vision knows."`
	Delete faceDeleteCommand `cmd:"" help:"Make vision forget a user's face."`
}

type faceEnrollCommand struct {
	dataFlag
	User   string   `arg:"" help:"Whose face it is."`
	Photos []string `arg:"" optional:"" name:"photo" help:"JPEG or PNG photos of that person alone."`
	Room   string   `help:"Take the photos now, with this room's camera." placeholder:"ROOM"`
}

func (c *faceEnrollCommand) Run(env *cli.Env) error {
	return c.hub(env).EnrolFace(c.User, c.Room, c.Photos)
}

type faceListCommand struct{ listFlags }

func (c *faceListCommand) Run(env *cli.Env) error { return c.hub(env).ListFaces(c.Listing) }

type faceDeleteCommand struct {
	dataFlag
	User string `arg:"" help:"Whose face to forget."`
}

func (c *faceDeleteCommand) Run(env *cli.Env) error {
	_, err := operator.DeleteFace.Send(env.Ctx, c.Data, c.User)
	return err
}

type googleCommands struct {
	Link   googleLinkCommand   `cmd:"" help:"Pair a user with their Google account; needs $GOOGLE_CLIENT_ID and $GOOGLE_CLIENT_SECRET."`
	Unlink googleUnlinkCommand `cmd:"" help:"Delete a user's Google token."`
	List   googleListCommand   `cmd:"" help:"List the linked accounts, without their tokens."`
}

type googleLinkCommand struct {
	dataFlag
	User string `arg:"" help:"The user, as in 'comstar token create'."`
}

func (c *googleLinkCommand) Run(env *cli.Env) error { return c.hub(env).LinkGoogle(c.User) }

type googleUnlinkCommand struct {
	dataFlag
	User string `arg:"" help:"The user."`
}

func (c *googleUnlinkCommand) Run(env *cli.Env) error { return c.hub(env).UnlinkGoogle(c.User) }

type googleListCommand struct{ listFlags }

func (c *googleListCommand) Run(env *cli.Env) error { return c.hub(env).ListGoogleAccounts(c.Listing) }
