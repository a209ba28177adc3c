package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/platform/child"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/rpc"
)

// Checks start each server that is not running, and ask it for its tools.
func (g *Group) Checks() (checks []health.Check) {
	g.mu.Lock()
	defer g.mu.Unlock()
	checks = health.Periodic(time.Hour, g.sandboxChecks())
	for _, m := range g.members {
		check := health.One("provider "+m.id, m.check)
		check.Routine = m.target.url != nil && !m.target.perUser
		checks = append(checks, check)
	}
	return checks
}

func (p *provider) check(ctx context.Context) health.Finding {
	part := "provider " + p.id
	if found, is := p.misconfigured(); is {
		return found
	}
	user, account := p.lister()
	in := p.instance(user)
	if p.target.perUser && user == "" {
		defer in.retire()
	}
	result, err := in.ask(ctx, request{account: account, method: "tools/list", params: json.RawMessage("{}")})
	var page struct{ Tools []struct{} }
	if refusal, ok := errors.AsType[*rpc.Error](err); ok && refusal.Code == mcp.METHOD_NOT_FOUND {
		return health.Good(part, "it answered, and has no tools")
	} else if err == nil {
		err = json.Unmarshal(result, &page)
	}
	if err == nil {
		return p.answered(ctx, part, len(page.Tools), in.history())
	}
	fix := p.fix()
	if p.target.url == nil && ctx.Err() != nil {
		fix = "a first start through npx downloads it, so try again in a minute; if it lasts, " + fix
	}
	mask := child.Masker(slices.AppendSeq(slices.Clone(p.target.secrets), maps.Values(account)))
	cause := strings.TrimPrefix(health.Blame(part, err, "").Detail, p.id+" is not available: ")
	return health.Fail(part, fmt.Sprintf("%.500s", mask.Replace(cause)), fix)
}

// answered is the finding for a server that has listed its tools.
func (p *provider) answered(ctx context.Context, part string, listed int, failed string) health.Finding {
	detail := fmt.Sprintf("it answered; tools listed: %d", listed)
	if failed != "" {
		detail += fmt.Sprintf("; it was restarted after failing %.300s", failed)
	}
	select {
	case <-p.attempted:
	case <-ctx.Done():
	}
	if offered, _ := p.currentCatalog(); offered.LeftOut != "" {
		return health.Warn(part, detail+"; "+offered.LeftOut, leftOutFix)
	}
	return health.Good(part, "%s", detail)
}

// NodeChecks run Node, if one of these providers starts with npx.
func NodeChecks(specs []Spec) []health.Check {
	if !slices.ContainsFunc(specs, func(s Spec) bool { return len(s.target.command) > 0 && s.target.command[0] == "npx" }) {
		return nil
	}
	return []health.Check{health.One("node", func(ctx context.Context) health.Finding {
		node := exec.CommandContext(ctx, "node", "--version")
		node.WaitDelay = 100 * time.Millisecond
		version, err := node.Output()
		if err == nil {
			_, err = exec.LookPath("npx")
		}
		if err != nil {
			return health.Fail("node", err.Error(),
				"install Node with npx where comstar's PATH finds them, as with `apt install nodejs npm`")
		}
		return health.Good("node", "%.40s, with npx", strings.TrimSpace(string(version)))
	})}
}
