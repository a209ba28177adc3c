package google

import (
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"comstar/internal/protocol/tool"
)

// explainTimeout is the most that asking Google adds to a failed call.
const explainTimeout = 3 * time.Second

// A check is one question to Google about a user's token. Calls that fail together share it.
type check struct {
	token string
	done  chan struct{}
	fault error
	dead  bool // Google will never take this token again
}

func (a *Accounts) knownDead(user string, grant Grant) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if c := a.checks[user]; c != nil && c.token == grant.RefreshToken && c.dead {
		return c.fault
	}
	return nil
}

// Explain is asked after a call has failed. It refreshes the user's token, and returns
// a *tool.Fault if Google refuses. A dead token is not tried again until its file changes.
func (a *Accounts) Explain(ctx context.Context, user string) error {
	grant, err := a.grant(user)
	if err != nil || a.google.configured() != nil {
		return err
	}
	a.mu.Lock()
	c := a.checks[user]
	mine := c == nil || c.token != grant.RefreshToken
	if mine {
		c = &check{token: grant.RefreshToken, done: make(chan struct{})}
		a.checks[user] = c
	}
	a.mu.Unlock()
	if mine {
		a.ask(ctx, user, c)
		return c.fault
	}
	select {
	case <-c.done:
		return c.fault
	case <-ctx.Done():
		return nil
	}
}

func (a *Accounts) ask(ctx context.Context, user string, c *check) {
	ctx, cancel := context.WithTimeout(ctx, explainTimeout)
	defer cancel()
	_, err := a.google.config.TokenSource(ctx, &oauth2.Token{RefreshToken: c.token}).Token()
	a.mu.Lock()
	defer a.mu.Unlock()
	defer close(c.done)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		c.fault, c.dead = blame(user, refusal), refusal.ErrorCode == "invalid_grant"
	}
	if !c.dead && a.checks[user] == c {
		delete(a.checks, user)
	}
}

// blame is nil for a failure that is Google's own.
func blame(user string, refusal *oauth2.RetrieveError) error {
	switch refusal.ErrorCode {
	case "invalid_grant":
		said := strings.ToLower(refusal.ErrorDescription)
		switch expired, revoked := strings.Contains(said, "expired"), strings.Contains(said, "revoked"); {
		case revoked && !expired:
			return relink(user, "the Google link of %s was revoked", user)
		case expired && !revoked:
			return relink(user, "the Google link of %s has expired (an app in Testing gets 7 days)", user)
		}
		return relink(user, "the Google link of %s has expired (an app in Testing gets 7 days) or was revoked", user)
	case "unauthorized_client":
		return relink(user, "the Google link of %s was made with another GOOGLE_CLIENT_ID", user)
	case "invalid_client", "deleted_client", "disabled_client":
		return tool.Faultf(tool.Unavailable, "Google refused the hub's OAuth client: %s", refusal.ErrorCode).
			WithHint("check GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET in the hub's environment, and restart it")
	}
	return nil
}
