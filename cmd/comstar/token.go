package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"comstar/internal/hub/access"
	"comstar/internal/hub/admin"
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
	grant, err := c.grant(c.User)
	if err != nil {
		return err
	}
	var token admin.NewToken
	switch {
	case !c.Metrics:
		token, err = operator.CreateToken.Send(env.Ctx, c.Data, grant)
	case grant.Limited():
		err = cli.UsageError("a --metrics token reaches no tool, so it takes no --guest, --agent, --rooms or --allow")
	default:
		token, err = operator.CreateMetricsToken.Send(env.Ctx, c.Data, c.User)
	}
	if err != nil {
		return err
	}
	if token.Token.Guest && !c.Guest {
		env.Hintf("%s", access.AnonymousNote(token.Token.User))
	}
	env.Hintf("Token %s is shown only now. Send it to %s as `Authorization: Bearer TOKEN`.", token.Token.ID, token.URL)
	return printSecret(env, c.Data, token.Token.ID, token.Secret)
}

// printSecret revokes a token that it cannot print, since nobody could use it.
func printSecret(env *cli.Env, data, id, text string) error {
	_, err := fmt.Fprintln(env.Out, text)
	if err != nil {
		_, unrevoked := operator.RevokeToken.Send(env.Ctx, data, id)
		return errors.Join(fmt.Errorf("print token %s: %w", id, err), unrevoked)
	}
	return nil
}

type tokenListCommand struct {
	dataFlag
	cli.Listing
}

func (c *tokenListCommand) Run(env *cli.Env) error {
	tokens, err := operator.Tokens.Send(env.Ctx, c.Data, operator.None{})
	if err != nil {
		return err
	}
	return cli.List(env, c.Listing, tokens, "ID\tUSER\tGUEST\tAGENT\tROOMS\tALLOW\tCREATED\tCLIENT", func(t access.Token) []string {
		if t.Metrics {
			return []string{t.ID, t.User, "false", "", "none", "", when(t.Created), "(metrics)"}
		}
		rooms := cmp.Or(strings.Join(t.Rooms, ","), "all")
		return []string{t.ID, t.User, strconv.FormatBool(t.Guest), t.Agent, rooms, strings.Join(t.Allow, ","), when(t.Created), t.Client}
	})
}

type tokenRevokeCommand struct {
	dataFlag
	ID string `arg:"" help:"The token's id, from 'comstar token list'."`
}

func (c *tokenRevokeCommand) Run(env *cli.Env) error {
	_, err := operator.RevokeToken.Send(env.Ctx, c.Data, c.ID)
	return err
}
