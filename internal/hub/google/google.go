package google

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

const scopePrefix = "https://www.googleapis.com/auth/"

// Google is one OAuth client of Google's.
type Google struct{ config oauth2.Config }

// FromEnv reads the client, and any stand-in for Google's two endpoints.
func FromEnv(getenv func(string) string) Google {
	return Google{oauth2.Config{
		ClientID:     strings.TrimSpace(getenv("GOOGLE_CLIENT_ID")),
		ClientSecret: strings.TrimSpace(getenv("GOOGLE_CLIENT_SECRET")),
		Scopes:       append([]string{"openid", "email"}, neededScopes()...),
		Endpoint: oauth2.Endpoint{
			AuthURL:   cmp.Or(getenv("COMSTAR_GOOGLE_AUTH_URL"), "https://accounts.google.com/o/oauth2/v2/auth"),
			TokenURL:  cmp.Or(getenv("COMSTAR_GOOGLE_TOKEN_URL"), "https://oauth2.googleapis.com/token"),
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}}
}

func neededScopes() []string {
	return []string{scopePrefix + "gmail.readonly", scopePrefix + "gmail.send", scopePrefix + "calendar", scopePrefix + "drive"}
}

func (g Google) configured() error {
	if g.config.ClientID == "" || g.config.ClientSecret == "" {
		return errors.New("set GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET to those of a Desktop OAuth client, as for the hub; " +
			"docs/reference/google.md shows how to make one")
	}
	return nil
}

func (g Google) exchange(ctx context.Context, code, verifier string) (Grant, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	token, err := g.config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its own text may hold the whole reply
		return Grant{}, fmt.Errorf("the code was refused by Google (HTTP %d %.40q); "+
			"check GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET, and link again",
			refusal.Response.StatusCode, refusal.ErrorCode)
	} else if err != nil {
		return Grant{}, fmt.Errorf("ask Google for the token: %w; check the network, and link again", err)
	}
	if token.RefreshToken == "" {
		return Grant{}, errors.New("no refresh token came from Google; use an OAuth client of the type Desktop app, and link again")
	}
	// A reply with no scope grants what was asked for.
	if granted, said := token.Extra("scope").(string); said && granted != "" {
		missing := slices.DeleteFunc(neededScopes(), func(scope string) bool { return slices.Contains(strings.Fields(granted), scope) })
		if len(missing) > 0 {
			return Grant{}, fmt.Errorf("the consent left out %s, so nothing was stored; link again, and tick every box",
				strings.ReplaceAll(strings.Join(missing, ", "), scopePrefix, ""))
		}
	}
	idToken, _ := token.Extra("id_token").(string)
	return Grant{RefreshToken: token.RefreshToken, Email: emailIn(idToken)}, nil
}

// emailIn checks no signature, since the token came straight from the token endpoint.
func emailIn(idToken string) string {
	_, rest, _ := strings.Cut(idToken, ".")
	payload, _, _ := strings.Cut(rest, ".")
	data, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(payload, "="))
	var claims struct {
		Email string `json:"email"`
	}
	_ = json.Unmarshal(data, &claims)
	return claims.Email
}
