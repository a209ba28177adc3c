package neural

import (
	"context"
	"errors"
	"time"

	"comstar/internal/platform/sandbox"
	"comstar/internal/platform/wyoming"
	"comstar/internal/protocol/health"
)

const checkLimit = 10 * time.Second

// Checks ask each running engine to answer.
func (s *Servers) Checks() (checks []health.Check) {
	s.mu.Lock()
	defer s.mu.Unlock()
	add := func(found health.Finding) {
		checks = append(checks, health.One(found.Part, func(context.Context) health.Finding { return found }))
	}
	switch {
	case s.unreadable != nil:
		add(health.Blame("voice setup", s.unreadable, repair))
	case len(s.engines) > 0 && s.record.Scripts != scriptsFolder():
		add(health.Warn("voice setup", "another release installed the speech engines", repair))
	}
	for _, role := range []Role{Recogniser, Voice} {
		if e := s.engines[role]; e != nil {
			checks = append(checks, health.One(string(role), func(ctx context.Context) health.Finding { return e.check(ctx, string(role)) }))
		}
	}
	return checks
}

func (e *engine) check(ctx context.Context, part string) health.Finding {
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	_, err := e.ask(ctx, []wyoming.Event{{Type: "describe"}})
	running, _, _ := e.state()
	name, support := e.program.model.Name, sandbox.Check()
	switch {
	case errors.Is(err, context.DeadlineExceeded) && running:
		return health.Warn(part, name+" is busy", "if it stays so, run `comstar voice setup --model base`")
	case errors.Is(err, context.DeadlineExceeded):
		return health.Warn(part, name+" is starting", "ask again in a minute")
	case err != nil:
		return health.Blame(part, err, repair)
	case !support.Confines:
		return health.Warn(part, name+" answers, but is not confined: "+support.Gap, support.Fix)
	}
	return health.Good(part, "%s answers, confined and with no network", name)
}
