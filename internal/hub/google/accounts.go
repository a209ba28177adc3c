// Package google links users' Google accounts, and keeps their tokens.
// [Google.Begin] starts a link, and [Accounts] holds what it yields.
package google

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"comstar/internal/mcp/hosted"
	"comstar/internal/platform/datadir"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

const format = 1

// A Grant is what a user's consent yields.
type Grant struct {
	RefreshToken string `json:"refresh_token"`
	Email        string `json:"email,omitempty"`
	ClientID     string `json:"client_id,omitempty"` // only this OAuth client can refresh the token
}

// A record is a token file. Other programs write these too, so its last two members may be of any type.
type record struct {
	jsonfile.Format
	Grant
	Client    any `json:"client"`
	UpdatedAt any `json:"updated_at"`
}

// Accounts are the token files in a hub's data folder. They are hosted.Credentials.
// Every use reads the file, so one that is copied in works at once.
type Accounts struct {
	data   string
	dir    string
	google Google // makes links
	plain  Google // the one in GOOGLE_CLIENT_ID, which is usually the same

	// Both are keyed by user and refresh token.
	asking singleflight.Group
	dead   sync.Map
}

// Open uses the google folder inside data, and the OAuth client in the environment.
func Open(data string) *Accounts {
	return &Accounts{data: data, dir: filepath.Join(data, "google"), google: FromEnv(os.Getenv), plain: clientIn(os.Getenv, "GOOGLE_CLIENT")}
}

// UserID is caller.UserID, less the ids that stand for nobody in particular.
func UserID(text string) (string, error) {
	id, err := caller.UserID(text)
	if err == nil && caller.Anonymous(id) {
		return "", fmt.Errorf("%s stands for anyone, so it cannot have a Google account; use a person's own user id", id)
	}
	return id, err
}

// read gives an empty record for a user who has no file.
func (a *Accounts) read(user string) (path string, r record, _ error) {
	id, err := UserID(user)
	if err != nil {
		return "", r, tool.AsFault(err, tool.PermissionDenied)
	}
	path = filepath.Join(a.dir, id+".json")
	if err := jsonfile.Load(path, format, &r); err != nil {
		return path, record{}, tool.Faultf(tool.Unavailable, "read the Google token of %s: %s", id, err)
	}
	r.RefreshToken = strings.TrimSpace(r.RefreshToken)
	return path, r, nil
}

// grant also returns the OAuth client that the grant was given to.
func (a *Accounts) grant(user string) (Grant, Google, error) {
	_, r, err := a.read(user)
	if err == nil && r.RefreshToken == "" {
		err = relink(user, "the Google account of %s is not linked", user)
	}
	return r.Grant, a.clientOf(r), err
}

// clientOf goes by client only in the original COMSTAR's files, which have no version.
// One of ours that has no client_id is from a release that knew only GOOGLE_CLIENT_ID.
func (a *Accounts) clientOf(r record) Google {
	kind, _ := r.Client.(string)
	switch {
	case r.ClientID != "" && r.ClientID == a.google.config.ClientID,
		r.Version == 0 && strings.EqualFold(strings.TrimSpace(kind), "desktop"):
		return a.google
	}
	return a.plain
}

func relink(user, message string, args ...any) *tool.Fault {
	return tool.Faultf(tool.Unavailable, message, args...).WithHint("run `comstar google link %s`", user)
}

// Env returns the variables for this user's child, or a *tool.Fault. It never waits for Google.
func (a *Accounts) Env(user string) (map[string]string, error) {
	grant, client, err := a.grant(user)
	if err != nil {
		return nil, err
	}
	if err := a.knownDead(user, grant); err != nil {
		return nil, err
	}
	env := map[string]string{"GOOGLE_REFRESH_TOKEN": grant.RefreshToken, "GOOGLE_USER_EMAIL": grant.Email}
	if client.configured() == nil {
		env["GOOGLE_CLIENT_ID"] = client.config.ClientID
		env["GOOGLE_CLIENT_SECRET"] = client.config.ClientSecret
		env["COMSTAR_GOOGLE_TOKEN_URL"] = client.config.Endpoint.TokenURL
		env["COMSTAR_GOOGLE_SCOPES"] = strings.Join(neededScopes(), " ")
	}
	return env, nil
}

// Save stores a user's grant. It leaves a file that it cannot read as it is.
func (a *Accounts) Save(user string, grant Grant) error {
	path, _, err := a.read(user)
	if err != nil {
		return err
	}
	if err := datadir.MkdirAll(a.dir); err != nil {
		return fmt.Errorf("make the folder for Google tokens: %w; choose another with --data", err)
	}
	return jsonfile.Save(path, record{jsonfile.Format{Version: format}, grant, "desktop", time.Now().UTC().Format(time.RFC3339)})
}

// Remove deletes a user's token, and any copy that the user's children have stored. It does not
// revoke it, since Google would end that user's grant to every client of the Cloud project.
func (a *Accounts) Remove(user string) error {
	path, r, err := a.read(user)
	if err != nil {
		return err
	}
	err = os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) && r.RefreshToken == "" {
		return fmt.Errorf("%s has no Google account linked; `comstar google list` shows who has", user)
	}
	id, _ := UserID(user) // read has checked it
	return errors.Join(err, hosted.RemoveUserFiles(a.data, id))
}

// An Account is a token file, without its secret.
type Account struct {
	User    string `json:"user"`
	Email   string `json:"email"`
	Updated string `json:"updated_at"`
	Problem string `json:"problem,omitempty"`
}

// List tells of every token file. It does not ask Google.
func (a *Accounts) List() (accounts []Account) {
	entries, _ := os.ReadDir(a.dir)
	for _, entry := range entries {
		user, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if id, _ := UserID(user); !isJSON || id == "" || id != user {
			continue
		}
		_, r, _ := a.read(user)
		account := Account{User: user, Email: r.Email}
		account.Updated, _ = r.UpdatedAt.(string)
		if _, err := a.Env(user); err != nil {
			account.Problem = err.Error()
		}
		accounts = append(accounts, account)
	}
	slices.SortFunc(accounts, func(x, y Account) int { return strings.Compare(x.User, y.User) })
	return accounts
}

// Users lists those whose token is not known to be unusable.
func (a *Accounts) Users() (users []string) {
	for _, account := range a.List() {
		if account.Problem == "" {
			users = append(users, account.User)
		}
	}
	return users
}
