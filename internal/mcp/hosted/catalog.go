package hosted

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/platform/child"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

const (
	catalogFormat = 1
	maxPages      = 100
	maxTools      = 1000
	listTimeout   = 30 * time.Second
)

// A catalog is what a server offers, stored so that listing never starts it.
type catalog struct {
	jsonfile.Format
	Fingerprint string `json:"fingerprint"`
	rpc.Description
	Tools   []tool.Listing `json:"tools"`
	LeftOut string         `json:"left_out,omitempty"`
}

func (p *provider) catalogPath() string { return filepath.Join(p.group.Data, "hosted", p.id+".json") }

// loadCatalog runs before the provider is shared. A remote server is always asked again.
func (p *provider) loadCatalog() {
	if err := jsonfile.Load(p.catalogPath(), catalogFormat, &p.catalog); err != nil {
		p.catalog, p.storedIsNewer = catalog{}, errors.Is(err, jsonfile.ErrNewer)
		p.log.Warn("the stored tool list cannot be read, so the server is asked for it", "newer", p.storedIsNewer)
	}
	p.catalog.mend()
	p.fresh = p.catalog.Fingerprint == p.target.fingerprint && p.target.url == nil
}

func (p *provider) storeCatalog(c catalog) error {
	if p.storedIsNewer {
		return nil
	}
	return errors.Join(os.MkdirAll(filepath.Dir(p.catalogPath()), 0o700), jsonfile.Save(p.catalogPath(), c))
}

func (p *provider) currentCatalog() (offered catalog, fresh bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.catalog, p.fresh
}

// fetchCatalog starts the server, as often as it takes, until it has listed its tools.
func (p *provider) fetchCatalog() {
	fresh := p.tryCatalog()
	close(p.attempted)
	retry := backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: time.Minute}
	for !fresh && wakeup.Sleep(p.ctx, retry.NextBackOff()) {
		fresh = p.tryCatalog()
	}
}

func (p *provider) tryCatalog() (fresh bool) {
	_, fresh = p.currentCatalog()
	if fresh {
		return true
	}
	user, account := p.lister()
	in := p.instance(user)
	r, err := in.acquire(p.ctx, account)
	if err != nil {
		return false
	}
	<-r.listed
	in.release(r)
	_, fresh = p.currentCatalog()
	if !fresh || (p.target.perUser && user == "") {
		in.abandon(r)
	}
	return fresh
}

// lister picks whose child to ask for the tools: a linked user's, or else one with no account.
func (p *provider) lister() (user string, account map[string]string) {
	if !p.target.perUser {
		return "", nil
	}
	if credentials := p.group.Credentials; credentials != nil {
		for _, user := range credentials.Users() {
			if account, err := credentials.Env(user); err == nil {
				return user, account
			}
		}
	}
	account = map[string]string{refreshToken: "placeholder", userEmail: "placeholder@example.invalid"}
	for _, name := range p.target.unset {
		account[name] = "placeholder"
	}
	return "", account
}

// refresh asks a running server for its tools, and publishes them if they have changed.
func (p *provider) refresh(c *client, description rpc.Description, secrets []string) {
	list, err := listTools(c)
	if err != nil {
		if c.ctx.Err() == nil {
			p.log.Warn("hosted server did not list its tools", "why", child.Masker(secrets).Replace(err.Error()))
		}
		return
	}
	next := catalog{Format: jsonfile.Format{Version: catalogFormat}, Fingerprint: p.target.fingerprint, Description: description}
	if p.target.perUser {
		next.Instructions = "" // they may speak of one user's account
	}
	next.Tools, next.LeftOut = usableTools(list)
	next.LeftOut = child.Masker(secrets).Replace(next.LeftOut)

	p.saving.Lock()
	defer p.saving.Unlock()
	p.mu.Lock()
	previous := p.catalog
	p.catalog, p.fresh = next, true
	p.mu.Unlock()
	if sameJSON(previous, next) {
		return
	}
	if next.LeftOut != "" {
		p.log.Warn("some tools are left out", "why", next.LeftOut)
	}
	if err := p.storeCatalog(next); err != nil {
		p.log.Warn("the tool list is not stored; check the disk", "why", err)
	}
	if !sameJSON(previous.Tools, next.Tools) {
		p.group.publish()
	}
}

func listTools(c *client) (list []json.RawMessage, err error) {
	ctx, cancel := context.WithTimeout(c.ctx, listTimeout)
	defer cancel()
	params, size := json.RawMessage("{}"), 0
	for range maxPages {
		result, err := c.ask(ctx, "tools/list", params, nil)
		if refusal, ok := errors.AsType[*rpc.Error](err); ok && refusal.Code == mcp.METHOD_NOT_FOUND {
			return nil, nil // it has only resources or prompts
		} else if err != nil {
			return nil, err
		}
		var page struct {
			Tools []json.RawMessage `json:"tools"`
			Next  string            `json:"nextCursor"`
		}
		if err := json.Unmarshal(result, &page); err != nil {
			return nil, err
		}
		list, size = append(list, page.Tools...), size+len(result)
		if len(list) > maxTools || size > rpc.MaxResult {
			break
		} else if page.Next == "" {
			return list, nil
		}
		params = rpc.With(nil, "cursor", page.Next)
	}
	return nil, errors.New("the list is over 1000 tools, 100 pages or 16 MiB")
}

func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
