package router

import (
	"path"
	"slices"
	"strings"
	"time"

	"comstar/internal/caller"
	"comstar/internal/terminal"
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
}

// An Agent is what a token made with --agent is limited to.
type Agent struct {
	Providers      []string
	Conversational bool
}

// SetPolicy applies to every call from now on.
func (r *Router) SetPolicy(policy Policy) {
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

// permits is the one access check. With no listing, it speaks of the provider as a whole.
func (policy Policy) permits(who caller.Caller, target route) bool {
	p := target.provider
	if who.Guest && (strings.EqualFold(p.ID, terminal.ID) || !p.GuestAllowed) {
		return false
	}
	if p.Room != "" && !who.Reaches(p.Room) {
		return false
	}
	if who.Here != "" && (p.Personal || p.AnswersTo(securityID)) && !slices.ContainsFunc(who.Allow, p.AnswersTo) {
		return false // a face or a voice is no password
	}
	if who.Agent == "" {
		return true
	}
	agent := policy.Agents[who.Agent] // one that is not configured allows nothing
	return slices.ContainsFunc(agent.Providers, p.AnswersTo) && (!policy.conversational(who) || !policy.slow(target))
}

func (policy Policy) conversational(who caller.Caller) bool {
	return who.Here != "" || policy.Agents[who.Agent].Conversational
}

func (policy Policy) slow(target route) bool {
	p, name := target.provider, target.listing.Name
	if p.Slow || target.listing.Slow {
		return true
	}
	names := append([]string{p.ID, strings.TrimPrefix(p.ID, clientPrefix)}, p.Aliases...)
	if name != "" {
		names = append(names, name)
	}
	matches := func(pattern, name string) bool {
		matched, _ := path.Match(pattern, strings.ReplaceAll(strings.ToLower(name), "/", "_"))
		return matched
	}
	prefix := strings.ToLower(p.prefix())
	return slices.ContainsFunc(policy.Slow, func(pattern string) bool {
		// A name on /mcp counts only if the pattern spells out its prefix, or media_* would catch media.player's.
		return slices.ContainsFunc(names, func(name string) bool { return matches(pattern, name) }) ||
			(name != "" && strings.HasPrefix(pattern, prefix) && matches(pattern, prefix+legal(name)))
	})
}

func (policy Policy) budget(who caller.Caller, target route) time.Duration {
	switch {
	case policy.conversational(who):
		return talkBudget
	case policy.slow(target):
		return slowBudget
	}
	return callBudget
}
