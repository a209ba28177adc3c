package fleet

import (
	"comstar/internal/hub/hubdb"
	"comstar/internal/protocol/terminal"
)

// A Watcher follows the terminals. Its methods may be called under the fleet's lock, so they neither block nor call back.
type Watcher interface {
	Linked(*Watched)
	Unlinked(*Watched)
	// Stirred says that a terminal's Status or its terminal.State may have changed.
	Stirred(pairing hubdb.ID)
	// Forgotten says that a terminal was unpaired or replaced.
	Forgotten(pairing hubdb.ID)
}

// Watched is one link of a terminal's.
type Watched struct {
	Pairing hubdb.ID
	Status  func() Status
	Ask     terminal.Link // leaves no idle stream behind
}

func (f *Fleet) watched(m *member, t *Terminal) *Watched {
	return &Watched{
		Pairing: m.id,
		Status: func() Status {
			f.mu.RLock()
			defer f.mu.RUnlock()
			return m.status()
		},
		Ask: t.postOnce,
	}
}

type noWatcher struct{}

func (noWatcher) Linked(*Watched)    {}
func (noWatcher) Unlinked(*Watched)  {}
func (noWatcher) Stirred(hubdb.ID)   {}
func (noWatcher) Forgotten(hubdb.ID) {}
