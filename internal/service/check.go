package service

import (
	"context"
	"fmt"

	"comstar/internal/protocol/health"
)

// JournalPart names the finding that fails while side effects are refused.
const JournalPart = "journal"

// DeviceChecks ask the device of each of this machine's services. The runtime may be nil.
func (r *Runtime) DeviceChecks() (checks []health.Check) {
	if r == nil {
		return nil
	}
	for _, s := range r.Services("") {
		part := "service " + s.Name
		checks = append(checks, health.One(part, func(ctx context.Context) health.Finding {
			status := s.Status(ctx)
			if !status.Healthy {
				return health.Fail(part, status.Problem,
					fmt.Sprintf("check that its device is on and reachable, and the backend section of %s in the configuration", s.Name))
			}
			return health.Good(part, "its %s backend passed its check", status.Backend)
		}).Routinely())
	}
	return checks
}

// JournalChecks fail while side effects are refused, and warn of those whose outcome is unknown.
func (r *Runtime) JournalChecks() []health.Check {
	return []health.Check{health.One(JournalPart, r.checkJournal), health.One("operations", r.checkUnknown)}
}

func (r *Runtime) checkJournal(context.Context) health.Finding {
	return journalFinding(r.operations.Health(), "it took a write")
}

// Known is what JournalChecks would find, as far as that can be said without a write.
func (r *Runtime) Known() []health.Finding {
	return []health.Finding{journalFinding(r.operations.Refusal(), "no write has failed"), r.checkUnknown(context.Background())}
}

func journalFinding(refusal error, good string) health.Finding {
	if refusal != nil {
		return health.Fail(JournalPart, refusal.Error(), "free some space on the disk that holds the data folder")
	}
	return health.Good(JournalPart, "%s", good)
}

func (r *Runtime) checkUnknown(context.Context) health.Finding {
	const part = "operations"
	switch unknown, err := r.journal.Unknown(); {
	case err != nil:
		return health.Fail(part, "read the journal: "+err.Error(), "check the disk, or restore a backup with `comstar restore`")
	case len(unknown) > 0:
		detail := fmt.Sprintf("%d with an unknown outcome, such as %s.%s", len(unknown), unknown[0].Service, unknown[0].Method)
		return health.Warn(part, detail, "see whether they happened, and settle them with `comstar reconcile`")
	}
	return health.Good(part, "none has an unknown outcome")
}
