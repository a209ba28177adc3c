package google

import (
	"cmp"
	"context"
	"fmt"

	"comstar/internal/protocol/health"
)

// Checks refresh each linked account's token at Google.
func (a *Accounts) Checks() (checks []health.Check) {
	for _, account := range a.List() {
		part := "google " + account.User
		checks = append(checks, health.One(part, func(ctx context.Context) health.Finding { return a.check(ctx, part, account.User) }))
	}
	return checks
}

func (a *Accounts) check(ctx context.Context, part, user string) health.Finding {
	grant, client, err := a.grant(user)
	if err != nil {
		return health.Blame(part, err, fmt.Sprintf("move that file aside, and run `comstar google link %s`", user))
	}
	if client.configured() != nil {
		return health.Fail(part, "the hub has no OAuth client",
			"set GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET in the hub's environment, and restart it")
	}
	missing, refusal, err := client.refresh(ctx, grant)
	if refusal != nil {
		err = cmp.Or(client.blame(user, refusal),
			fmt.Errorf("the refresh got HTTP %d %.40q", refusal.Response.StatusCode, refusal.ErrorCode))
	}
	if err != nil {
		return health.Blame(part, err, "check that the hub can reach Google, and try again")
	}
	if len(missing) > 0 {
		return health.Warn(part, lacks(user, missing).Message, fmt.Sprintf("run `comstar google link %s`", user))
	}
	return health.Good(part, "Google refreshed the token")
}
