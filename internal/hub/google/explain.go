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

// knownDead returns the fault with which Google refused this grant for good, if it has.
func (a *Accounts) knownDead(user string, grant Grant) error {
	stored, _ := a.dead.Load(user + " " + grant.RefreshToken)
	fault, _ := stored.(error)
	return fault
}

// Explain is asked after a call has failed. It refreshes the user's token, and returns a *tool.Fault
// if Google refuses. Calls that fail together share one refresh, and a dead token is not tried again.
func (a *Accounts) Explain(ctx context.Context, user string) error {
	grant, err := a.grant(user)
	if err != nil || a.google.configured() != nil {
		return err
	}
	select {
	case result := <-a.asking.DoChan(user+" "+grant.RefreshToken, func() (any, error) { return nil, a.ask(ctx, user, grant) }):
		return result.Err
	case <-ctx.Done():
		return nil
	}
}

func (a *Accounts) ask(ctx context.Context, user string, grant Grant) error {
	if fault := a.knownDead(user, grant); fault != nil {
		return fault
	}
	ctx, cancel := context.WithTimeout(ctx, explainTimeout)
	defer cancel()
	refusal, _ := a.google.refresh(ctx, grant)
	if refusal == nil {
		return nil
	}
	fault := blame(user, refusal)
	if refusal.ErrorCode == "invalid_grant" {
		a.dead.Store(user+" "+grant.RefreshToken, fault)
	}
	return fault
}

// refresh returns Google's refusal apart from any other error, since the refusal's text may hold the whole reply.
func (g Google) refresh(ctx context.Context, grant Grant) (*oauth2.RetrieveError, error) {
	_, err := g.config.TokenSource(ctx, &oauth2.Token{RefreshToken: grant.RefreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return refusal, nil
	}
	return nil, err
}

// blame returns nil for a refusal that neither the user nor the operator can fix.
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
