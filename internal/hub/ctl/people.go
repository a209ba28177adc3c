package ctl

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"

	"comstar/internal/hub/access"
	"comstar/internal/hub/admin"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/operator"
	"comstar/internal/hub/vision"
	"comstar/internal/platform/cli"
	"comstar/internal/protocol/caller"
)

// CreateToken prints a new token. A metrics token takes only the grant's user.
func (h Hub) CreateToken(in admin.TokenRequest, metrics bool) error {
	command := operator.CreateToken
	if metrics {
		command = operator.CreateMetricsToken
	}
	token, err := command.Send(h.Ctx, h.Data, in)
	if err != nil {
		return err
	}
	if token.Token.Guest && !in.Guest {
		h.Hintf("%s", access.AnonymousNote(token.Token.User))
	}
	h.Hintf("Token %s is shown only now. Send it to %s as `Authorization: Bearer TOKEN`.", token.Token.ID, token.URL)
	if note := access.ExpiryNote(token.Token); note != "" {
		h.Hintf("%s", note)
	}
	for _, warning := range token.Warnings {
		h.Hintf("%s", warning)
	}
	return h.printSecret(token.Token.ID, token.Secret)
}

// printSecret revokes a token that it cannot print, since nobody could use it.
func (h Hub) printSecret(id, text string) error {
	_, err := fmt.Fprintln(h.Out, text)
	if err != nil {
		_, unrevoked := operator.RevokeToken.Send(h.Ctx, h.Data, id)
		return errors.Join(fmt.Errorf("print token %s: %w", id, err), unrevoked)
	}
	return nil
}

// Connect makes a token for a client, and prints what to paste into it.
func (h Hub) Connect(in admin.Connection) error {
	setup, err := operator.Connect.Send(h.Ctx, h.Data, in)
	if err != nil {
		return err
	}
	h.Hintf("%s", setup.Where)
	if err := h.printSecret(setup.Token, setup.Paste); err != nil {
		return err
	}
	for _, note := range append(setup.Notes, setup.Warnings...) {
		h.Hintf("%s", note)
	}
	return nil
}

// UserFor returns whom a client's token is for: the named user, or else the person who is logged in.
// It is empty for a client that people share, and for an account that is no person's or is not a valid user id.
func UserFor(client connect.Client, named *string) (string, error) {
	if named != nil {
		return caller.UserID(*named)
	}
	var account string
	if current, err := user.Current(); err == nil {
		account = current.Username
	}
	id, _ := caller.UserID(cmp.Or(os.Getenv("SUDO_USER"), account))
	if client.Shared() || id == "root" || id == "comstar" {
		return "", nil
	}
	return id, nil
}

// EnrolFace takes either a room, whose camera takes the photos, or the paths of photos.
func (h Hub) EnrolFace(name, room string, photos []string) error {
	if (len(photos) == 0) == (room == "") {
		return cli.UsageError("give either photos or --room")
	}
	if len(photos) > vision.MaxPhotos {
		return cli.UsageError(fmt.Sprintf("give at most %d photos", vision.MaxPhotos))
	}
	enrolment := vision.Enrolment{User: name, Room: room}
	for _, path := range photos {
		photo, err := vision.ReadPhoto(path)
		if err != nil {
			return err
		}
		enrolment.Photos = append(enrolment.Photos, photo)
	}
	before, err := operator.Faces.Send(h.Ctx, h.Data, operator.None{})
	if err != nil {
		return err
	}
	id, err := operator.EnrolFace.Send(h.Ctx, h.Data, enrolment)
	if err != nil {
		return err
	}
	if slices.Contains(before, id) {
		h.Hintf("This replaced the face that %s had.", id)
	}
	h.Hintf("Enrolled %s. Try it with `comstar call who_is_present`.", id)
	return nil
}
