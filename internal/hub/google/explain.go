package google

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"comstar/internal/protocol/tool"
)

// explainTimeout is the most that asking Google adds to a failed call.
const explainTimeout = 3 * time.Second

// knownDead returns the fault with which Google refused this grant for good, if it has.
func (a *Accounts) knownDead(user string, grant Grant) error {
	stored, _ := a.dead.Load(user + " " + grant.RefreshToken)
	fault, _ := stored.(error)
	return fault
}

// Explain is asked after a call has failed. It refreshes the user's token, and returns a *tool.Fault if Google refuses, or if
// the tool is Gmail's and the token is not for that. Calls that fail together share one refresh, and a dead token is not tried again.
func (a *Accounts) Explain(ctx context.Context, user, toolName string) error {
	grant, client, err := a.grant(user)
	if err != nil || client.configured() != nil {
		return err
	}
	select {
	case result := <-a.asking.DoChan(user+" "+grant.RefreshToken, func() (any, error) { return a.ask(ctx, user, grant, client) }):
		missing, _ := result.Val.([]string)
		if slices.Contains(missing, "gmail.readonly") && strings.Contains(toolName, "gmail") {
			return lacks(user, missing)
		}
		return result.Err
	case <-ctx.Done():
		return nil
	}
}

func (a *Accounts) ask(ctx context.Context, user string, grant Grant, client Google) (missing []string, _ error) {
	if fault := a.knownDead(user, grant); fault != nil {
		return nil, fault
	}
	ctx, cancel := context.WithTimeout(ctx, explainTimeout)
	defer cancel()
	missing, refusal, _ := client.refresh(ctx, grant)
	if refusal == nil {
		return missing, nil
	}
	fault := client.blame(user, refusal)
	if refusal.ErrorCode == "invalid_grant" {
		a.dead.Store(user+" "+grant.RefreshToken, fault)
	}
	return nil, fault
}

// refresh returns the scopes that a grant lacks. Google's refusal is apart from any other error, since its text may hold the whole reply.
func (g Google) refresh(ctx context.Context, grant Grant) (missing []string, _ *oauth2.RetrieveError, _ error) {
	token, err := g.config.TokenSource(ctx, &oauth2.Token{RefreshToken: grant.RefreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, refusal, nil
	} else if err != nil {
		return nil, nil, err
	}
	return missingScopes(token), nil, nil
}

func lacks(user string, missing []string) *tool.Fault {
	return relink(user, "the Google link of %s lacks %s (a TV client's token never has Gmail)", user, strings.Join(missing, ", "))
}

// blame returns nil for a refusal that neither the user nor the operator can fix.
func (g Google) blame(user string, refusal *oauth2.RetrieveError) error {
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
		return relink(user, "the Google link of %s was made with another %s_ID", user, g.prefix)
	case "invalid_client", "deleted_client", "disabled_client":
		return tool.Faultf(tool.Unavailable, "Google refused the hub's OAuth client: %s", refusal.ErrorCode).
			WithHint("check %s in the hub's environment, and restart it", g.variables())
	}
	return nil
}
