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
type Google struct {
	config oauth2.Config
	prefix string // of its two variables
}

// FromEnv reads the client that makes links, and any stand-in for Google's two endpoints.
// The original COMSTAR keeps a TV client in GOOGLE_CLIENT_ID, and its Desktop client apart.
func FromEnv(getenv func(string) string) Google {
	desktop := clientIn(getenv, "GOOGLE_DESKTOP_CLIENT")
	if desktop.configured() == nil {
		return desktop
	}
	return clientIn(getenv, "GOOGLE_CLIENT")
}

func clientIn(getenv func(string) string, prefix string) Google {
	return Google{prefix: prefix, config: oauth2.Config{
		ClientID:     strings.TrimSpace(getenv(prefix + "_ID")),
		ClientSecret: strings.TrimSpace(getenv(prefix + "_SECRET")),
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

func (g Google) variables() string { return g.prefix + "_ID and " + g.prefix + "_SECRET" }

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
			"check %s, and link again", refusal.Response.StatusCode, refusal.ErrorCode, g.variables())
	} else if err != nil {
		return Grant{}, fmt.Errorf("ask Google for the token: %w; check the network, and link again", err)
	}
	if token.RefreshToken == "" {
		return Grant{}, errors.New("no refresh token came from Google; use an OAuth client of the type Desktop app, and link again")
	}
	missing := missingScopes(token)
	if len(missing) > 0 {
		return Grant{}, fmt.Errorf("the consent left out %s, so nothing was stored; link again, and tick every box",
			strings.Join(missing, ", "))
	}
	idToken, _ := token.Extra("id_token").(string)
	return Grant{RefreshToken: token.RefreshToken, Email: emailIn(idToken), ClientID: g.config.ClientID}, nil
}

// missingScopes gives short names, such as gmail.send. A reply with no scope grants what was asked for.
func missingScopes(token *oauth2.Token) (missing []string) {
	granted, _ := token.Extra("scope").(string)
	for _, scope := range neededScopes() {
		if granted != "" && !slices.Contains(strings.Fields(granted), scope) {
			missing = append(missing, strings.TrimPrefix(scope, scopePrefix))
		}
	}
	return missing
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
