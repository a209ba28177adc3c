// Package ctl does the work of the comstar commands, whose flags are in cmd/comstar.
// Most of them send a command through the operator's socket, and print the answer.
package ctl

import (
	"fmt"
	"strings"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/config"
	"comstar/internal/hub/operator"
	"comstar/internal/hub/secrets"
	"comstar/internal/platform/cli"
)

// Hub is a hub's data folder, and where to print.
type Hub struct {
	*cli.Env
	Data string
}

func (h Hub) Invite(in admin.Invitation) error {
	ticket, err := operator.Invite.Send(h.Ctx, h.Data, in)
	if err != nil {
		return err
	}
	if ticket.Replaces {
		h.Hintf("%s is already paired. Using this ticket will replace its terminal.", in.Room)
	}
	h.Hintf("On the terminal, run `comstar-bridge pair TICKET` within %s. It will dial %s.", in.TTL, strings.Join(ticket.Addresses, ", "))
	_, err = fmt.Fprintln(h.Out, ticket.Text)
	return err
}

// ConsoleLink prints a link that logs one browser in.
func (h Hub) ConsoleLink() error {
	login, err := operator.ConsoleLink.Send(h.Ctx, h.Data, operator.None{})
	if err != nil {
		return err
	}
	h.Hintf("Open this in a browser. It works once, within %.0f minutes.", login.Life.Minutes())
	_, err = fmt.Fprintln(h.Out, login.URL)
	for _, step := range login.Advice {
		h.Hintf("%s", step)
	}
	return err
}

func (h Hub) Reload() error {
	reloaded, err := operator.Reload.Send(h.Ctx, h.Data, operator.None{})
	if err != nil {
		return err
	}
	warn(h.Env, reloaded.Warnings)
	_, err = fmt.Fprintf(h.Out, "ok: %s\n", reloaded.Summary)
	return err
}

// CheckConfig prints the errors in an agent.yaml, or else its summary. It needs no hub.
func (h Hub) CheckConfig(file string) error {
	if file == "" {
		return cli.UsageError("name the file to check")
	}
	loaded, err := h.loadConfig(file)
	warn(h.Env, loaded.Warnings)
	if err == nil {
		_, err = fmt.Fprintf(h.Out, "ok: %s\n", loaded.Summary())
		return err
	}
	h.Hintf("%s", err)
	if loaded.ErrorCount == 1 {
		return fmt.Errorf("1 error in %s", file)
	}
	return fmt.Errorf("%d errors in %s", loaded.ErrorCount, file)
}

// loadConfig reads a file as the hub would. If its stored secrets may not be read, there are only more warnings.
func (h Hub) loadConfig(file string) (*config.Hub, error) {
	_, _ = secrets.Export(h.Data)
	return config.Load(file)
}

func warn(env *cli.Env, warnings []string) {
	for _, warning := range warnings {
		env.Hintf("warning: %s", warning)
	}
}
