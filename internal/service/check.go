package doctor

import (
	"context"
	"fmt"

	"comstar/internal/protocol/health"
	"comstar/internal/service/journal"
	"comstar/internal/service/operation"
)

// HubFolder checks a hub's data folder, whether a hub runs on it or not.
func HubFolder(dir string) health.Check {
	return Folder(dir, "hub.db*", "journal.db*", "journal.key", "google/*.json")
}

// Operations warns of side effects whose outcome is unknown.
func Operations(j *journal.Journal) health.Check {
	const part = "operations"
	return health.One(part, func(context.Context) health.Finding {
		switch unknown, err := j.Unknown(); {
		case err != nil:
			return health.Fail(part, "read the journal: "+err.Error(), "check the disk, or restore a backup with `comstar restore`")
		case len(unknown) > 0:
			detail := fmt.Sprintf("%d with an unknown outcome, such as %s.%s", len(unknown), unknown[0].Service, unknown[0].Method)
			return health.Warn(part, detail, "see whether they happened, and settle them with `comstar reconcile`")
		}
		return health.Good(part, "none has an unknown outcome")
	})
}

// Journal fails while side effects are refused.
func Journal(operations *operation.Tracker) health.Check {
	const part = "journal"
	return health.One(part, func(context.Context) health.Finding {
		if err := operations.Health(); err != nil {
			return health.Fail(part, err.Error(), "free some space on the disk that holds the data folder")
		}
		return health.Good(part, "it took a write")
	})
}
