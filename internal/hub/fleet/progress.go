package fleet

import "time"

// updateMemory is how long a room's status tells of an update after its last step.
const updateMemory = time.Hour

// An UpdateProgress is the latest step of an update.
type UpdateProgress struct {
	Stage string // "sending", or a terminal.UpdateOutcome
	Why   string
	At    time.Time
}

// NoteUpdate puts an update's latest step in the status of the room with this key.
func (f *Fleet) NoteUpdate(room, stage, why string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.rooms[room]; m != nil {
		m.Update = &UpdateProgress{Stage: stage, Why: why, At: time.Now()}
	}
}
