package hosted

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/health"
)

const leftOutFix = "its other tools work; upgrade the server, or tell its authors"

// Known reports on each server from its latest run, and starts none. One that has not run has no finding.
// A finding's Log may quote a call: show it only to the operator, and never log it.
func (g *Group) Known() (found []health.Finding) {
	g.mu.Lock()
	members := g.members
	g.mu.Unlock()
	for _, m := range members {
		found = append(found, m.known()...)
	}
	return found
}

func (p *provider) known() (found []health.Finding) {
	if finding, is := p.misconfigured(); is {
		return []health.Finding{finding}
	}
	part, detail := "provider "+p.id, ""
	p.mu.Lock()
	instances := maps.Clone(p.instances)
	p.mu.Unlock()
	for _, user := range slices.Sorted(maps.Keys(instances)) {
		switch running, failure := instances[user].state(); {
		case failure != nil && user == "":
			return []health.Finding{p.failed(part, failure)}
		case failure != nil: // the other users' servers may work
			own := p.failed(part+" for "+user, failure)
			own.State, own.Fix = health.Warning, "it starts again at that user's next call; if it keeps failing, "+own.Fix
			found = append(found, own)
		case running:
			detail = "running"
		case detail == "" && instances[user].hasAnswered():
			detail = "idle until it is called"
		}
	}
	if offered, _ := p.currentCatalog(); offered.LeftOut != "" {
		return append(found, health.Warn(part, offered.LeftOut, leftOutFix))
	}
	if detail != "" {
		found = append(found, health.Good(part, "%s", detail))
	}
	return found
}

func (p *provider) misconfigured() (health.Finding, bool) {
	part := "provider " + p.id
	if p.target.problem != "" {
		return health.Fail(part, p.target.problem, "fix that in comstar's environment, and restart it"), true
	}
	if p.target.perUser && p.group.OnTerminal {
		return health.Fail(part, "it has requires_tokens, and a terminal holds no accounts", "move its provider file to the hub"), true
	}
	return health.Finding{}, false
}

func (p *provider) failed(part string, failure error) health.Finding {
	found := health.Fail(part, fmt.Sprintf("%.500s", failure), p.fix())
	if ended, ok := errors.AsType[exit](failure); ok {
		found.Log = fmt.Sprintf("%.500s", strings.TrimLeft(ended.lastWords, ":; "))
	}
	return found
}

func (p *provider) fix() string {
	if p.target.url != nil {
		return "check that its server is running, and the url and headers in its provider file"
	}
	return "run its command by hand, and fix what it reports or its provider file"
}

// hasAnswered reports whether the latest run made its handshake.
func (in *instance) hasAnswered() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.latest != nil && wakeup.Closed(in.latest.ready)
}

func (g *Group) noteChange() {
	if g.OnChange != nil {
		g.OnChange()
	}
}
