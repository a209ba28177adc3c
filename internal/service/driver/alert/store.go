package alert

import (
	"errors"
	"time"

	"comstar/internal/platform/jsonfile"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/tool"
)

const storeFile, storeFormat = "alerts.json", 1

// resaveEvery is how often a save that failed is tried again.
const resaveEvery = time.Second

type stored struct {
	jsonfile.Format
	Alerts board `json:"alerts"`
}

func (a *alerts) record() stored { return stored{jsonfile.Format{Version: storeFormat}, a.board} }

// load starts with no alerts after damage, so that new ones can sound.
func (a *alerts) load() error {
	var record stored
	err := jsonfile.Load(a.path, storeFormat, &record)
	if errors.Is(err, jsonfile.ErrDamaged) {
		a.log.Error("the stored alerts were damaged, so none stands; trigger any that should", "file", a.path+".damaged")
		record.Alerts = nil
		_ = jsonfile.SetAside(a.path) // or else the next save replaces it
	} else if err != nil {
		return err
	}
	a.board = record.Alerts
	_ = jsonfile.Reserve(a.path, a.record()) // save reports a disk that is full already
	return nil
}

// save needs mu. If it fails, it goes on trying in the background.
func (a *alerts) save() {
	if a.unsaved != nil {
		_ = jsonfile.SaveOrOverwrite(a.path, a.record()) // resave, which is running, has the last word
		return
	}
	a.unsaved = jsonfile.SaveOrOverwrite(a.path, a.record())
	if a.unsaved != nil {
		a.log.Warn("the alerts have changed, but a restart would undo that; check the disk", "why", a.unsaved)
		a.resaving.Go(a.resave)
	}
}

// resave returns once the board is on disk, or after a last try at Close.
func (a *alerts) resave() {
	for {
		wakeup.Sleep(a.closed, resaveEvery)
		if a.trySave() == nil || a.closed.Err() != nil {
			return
		}
	}
}

func (a *alerts) trySave() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.unsaved = jsonfile.SaveOrOverwrite(a.path, a.record())
	return a.unsaved
}

func (a *alerts) storeHealth() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.unsaved == nil {
		return nil
	}
	return tool.Faultf(tool.DeviceError, "alerts still sound, but a restart would undo the latest changes: %s", a.unsaved).
		WithHint("free some space on the disk")
}
