package hosted

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"comstar/internal/platform/sandbox"
	"comstar/internal/protocol/health"
)

// rules returns the sandbox for one start of a child, or nil if it runs without one.
func (p *provider) rules() *sandbox.Rules {
	if p.target.unconfined {
		return nil
	}
	support := sandbox.Check()
	if !support.Confines {
		p.group.warnedUnconfined.Do(func() {
			p.group.Log.Warn("hosted children are not confined, so they can read comstar's data", "why", support.Gap, "fix", support.Fix)
		})
		return nil
	}
	rules := sandbox.Hide(p.group.PrivatePaths()...)
	rules.Watch("/etc/resolv.conf")
	if isOverlayIn(p.group.Data, p.target.dir) {
		rules.Allow(p.target.dir)
	}
	// Python lists a script's folder to import from it, and a file server lists the folders it is given.
	rules.AllowListing(p.target.dir)
	for _, word := range p.target.command[1:] {
		if !filepath.IsAbs(word) {
			word = filepath.Join(p.target.dir, word)
		}
		rules.AllowListing(word)
	}
	return rules
}

// isOverlayIn reports whether a provider file's folder is inside the data folder, and is none of comstar's own.
func isOverlayIn(data, folder string) bool {
	data, _ = filepath.Abs(data)
	data, _ = filepath.EvalSymlinks(data)
	folder, _ = filepath.EvalSymlinks(folder)
	below, err := filepath.Rel(data, folder)
	first, _, _ := strings.Cut(filepath.ToSlash(below), "/")
	return err == nil && !strings.HasPrefix(first, ".") && first != "google" && first != "hosted"
}

// sandboxChecks say whether the children are confined, if there are any. The group is locked.
func (g *Group) sandboxChecks() []health.Check {
	if !slices.ContainsFunc(g.members, func(m member) bool { return len(m.target.command) > 0 }) {
		return nil
	}
	var exempt []string
	for _, m := range g.members {
		if m.target.unconfined {
			exempt = append(exempt, m.id)
		}
	}
	return []health.Check{health.One("sandbox", func(context.Context) health.Finding { return sandboxFinding(sandbox.Check(), exempt) })}
}

func sandboxFinding(support sandbox.Support, exempt []string) health.Finding {
	const part, risk = "sandbox", " can read comstar's data and every user's credentials"
	switch {
	case !support.Confines:
		return health.Warn(part, support.Gap+", so hosted children"+risk, support.Fix)
	case len(exempt) > 0:
		return health.Warn(part, strings.Join(exempt, ", ")+risk,
			"remove `sandbox: false` from the provider file, unless you trust that server")
	case support.Gap != "":
		return health.Warn(part, "hosted children are confined, but "+support.Gap, support.Fix)
	}
	return health.Good(part, "Landlock confines hosted children")
}
