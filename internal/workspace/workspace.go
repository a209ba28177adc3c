// Package workspace links users' Google accounts, and keeps their tokens.
package workspace

import "context"

// Accounts are the token files in a hub's data folder. They are hosted.Credentials.
type Accounts struct{}

// Open uses the google folder inside data.
func Open(data string) *Accounts { return &Accounts{} }

func (a *Accounts) Env(user string) (map[string]string, error)     { return nil, nil }
func (a *Accounts) Explain(ctx context.Context, user string) error { return nil }
func (a *Accounts) Users() []string                                { return nil }
