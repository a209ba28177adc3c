package hosted

import (
	"slices"
	"strings"
)

// The variables that come from a user's own account, and never from the environment.
const (
	refreshToken = "GOOGLE_REFRESH_TOKEN"
	userEmail    = "GOOGLE_USER_EMAIL"
)

// These say how to refresh an account's token. A child gets one only if its provider file passes on a variable of that name.
const (
	clientID     = "GOOGLE_CLIENT_ID"
	clientSecret = "GOOGLE_CLIENT_SECRET"
	tokenURL     = "COMSTAR_GOOGLE_TOKEN_URL"
	tokenScopes  = "COMSTAR_GOOGLE_SCOPES"
)

func (t *target) fromAccount(name string) bool {
	return t.perUser && (strings.EqualFold(name, refreshToken) || strings.EqualFold(name, userEmail))
}

// accountEnv is what a child's environment gets of an account.
func (t *target) accountEnv(account map[string]string) (env []string) {
	for name, value := range account {
		listed := t.getenv(name, "") != "" || slices.Contains(t.unset, name)
		if listed || t.fromAccount(name) {
			env = append(env, name+"="+value)
		}
	}
	return env
}
