package router

import (
	"path"
	"slices"
	"strings"
	"time"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// How long a whole call may take.
const (
	callBudget = 30 * time.Second
	slowBudget = 10 * time.Minute
	// talkBudget leaves time for the answer to arrive within a conversation's 15 s.
	talkBudget = 14800 * time.Millisecond
)

// securityID is also an alias of the skills over that service, and of a terminal's copy.
const securityID = "home.security"

// A Policy is the part of access that the configuration decides.
type Policy struct {
	Agents map[string]Agent
	// Slow holds lower-case path.Match patterns for providers and tools.
	Slow []string
	// BehindHub is set on a terminal. Its hub has checked the caller's rooms and agent, and keeps the deadline.
	BehindHub bool
}

// An Agent is what a token made with --agent is limited to.
type Agent struct {
	Providers      []string
	Conversational bool
}

// SetPolicy applies to every call from now on, and ends those that it no longer permits.
func (r *Router) SetPolicy(policy Policy) {
	defer r.recheckCalls()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.policy = policy
	r.changed.Raise()
}

func (r *Router) currentPolicy() Policy {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.policy
}

// Permits reports whether the caller may use the provider at all.
func (r *Router) Permits(who caller.Caller, p *Provider) bool {
	return r.currentPolicy().permits(who, route{provider: p})
}

func (policy Policy) permits(who caller.Caller, target route) bool {
	return policy.decide(who, target) == permitted
}

type decision int

const (
	permitted decision = iota
	denied
	roomless // denied, until the token is given --allow
)

// decide is the one access check. With no listing, it speaks of the provider as a whole.
func (policy Policy) decide(who caller.Caller, target route) decision {
	p := target.provider
	allowed := slices.ContainsFunc(who.Allow, p.AnswersTo)
	switch {
	case who.Guest && (strings.EqualFold(string(p.ID), terminal.ID) || !p.GuestAllowed):
		return denied
	case policy.BehindHub:
	case p.Room != "" && !who.Reaches(p.Room):
		return denied
	case who.Here != "" && (p.Personal || p.AnswersTo(securityID)) && !allowed:
		return denied // a face or a voice is no password
	case who.Agent != "" && !policy.inAgentsList(who, target):
		return denied
	case len(who.Rooms) > 0 && !target.inRooms() && !allowed:
		return roomless
	}
	return permitted
}

func (policy Policy) inAgentsList(who caller.Caller, target route) bool {
	agent := policy.Agents[who.Agent] // one that is not configured allows nothing
	return slices.ContainsFunc(agent.Providers, target.provider.AnswersTo) && (!policy.conversational(who) || !policy.slow(target))
}

// check is decide, for a call.
func (policy Policy) check(who caller.Caller, target route) *tool.Fault {
	switch policy.decide(who, target) {
	case denied:
		return tool.Faultf(tool.PermissionDenied, "this token may not use %s", clip(target.listing.Name))
	case roomless:
		return roomlessFault(target.provider, clip(target.listing.Name))
	}
	return nil
}

func roomlessFault(p *Provider, what string) *tool.Fault {
	name := string(p.ID)
	if p.Kind == Skill {
		name = p.Aliases[0] // its service
	}
	return tool.Faultf(tool.PermissionDenied, "this token is limited to some rooms, and %s belongs to none", what).
		WithHint("to grant it, make a new token with `comstar token create USER --rooms ROOMS --allow %s`", name)
}

func (policy Policy) conversational(who caller.Caller) bool {
	return !policy.BehindHub && (who.Here != "" || policy.Agents[who.Agent].Conversational)
}

func (policy Policy) slow(target route) bool {
	p, name := target.provider, target.listing.Name
	if p.Slow || target.listing.Slow {
		return true
	}
	if p.ID == terminal.ID && strings.HasPrefix(name, "media_") {
		return false // the default's media_* is for servers that make pictures and video
	}
	names := append([]string{string(p.ID), p.ID.Alias()}, p.Aliases...)
	if name != "" {
		names = append(names, name)
	}
	for i, name := range names {
		names[i] = folded(name)
	}
	prefix := strings.ToLower(p.prefix())
	return slices.ContainsFunc(policy.Slow, func(pattern string) bool {
		// A name on /mcp counts only if the pattern spells out its prefix, or media_* would catch media.player's.
		return matchesAny(pattern, names...) ||
			(name != "" && strings.HasPrefix(pattern, prefix) && matchesAny(pattern, folded(prefix+legal(name))))
	})
}

func folded(name string) string { return strings.ReplaceAll(strings.ToLower(name), "/", "_") }

// matchesAny looks for the pattern's first plain text before it matches, which is slow, since every call asks.
func matchesAny(pattern string, names ...string) bool {
	plain := strings.TrimLeft(pattern, "*")
	if end := strings.IndexAny(plain, `*?[\`); end >= 0 {
		plain = plain[:end]
	}
	return slices.ContainsFunc(names, func(name string) bool {
		if !strings.Contains(name, plain) {
			return false
		}
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func (policy Policy) budget(who caller.Caller, target route) time.Duration {
	switch {
	case policy.conversational(who):
		return talkBudget
	case policy.BehindHub || policy.slow(target) || target.listing.Lengthy:
		return slowBudget
	}
	return callBudget
}
