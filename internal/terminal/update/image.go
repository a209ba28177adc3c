package update

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"comstar/internal/platform/datadir"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/slot"
	"comstar/internal/protocol/terminal"
)

// The bridge cannot install a system. It leaves a Request in its own folder, which starts
// root's comstar-update.service, and reads the outcome from that service's SystemState.
const (
	RequestFile = "system.json"
	SystemDir   = "/data/system"
	// Either side may be the older one, so these formats may only gain fields.
	requestFormat, systemFormat = 1, 1

	systemStateFile = SystemDir + "/state.json"
	versionFile     = "/etc/comstar-image"
	installerUnit   = "/etc/systemd/system/comstar-update.path"
)

// A Request asks root to try the system that has arrived.
type Request struct {
	jsonfile.Format
	ID    string               `json:"id"`
	Offer terminal.UpdateOffer `json:"offer"`
	Trial terminal.UpdateTrial `json:"trial"`
}

// SystemState is what has come of the requests.
type SystemState struct {
	jsonfile.Format
	Kept string        `json:"kept,omitempty"` // the SHA-256 of the system that should be running
	Last SystemAttempt `json:"last,omitzero"`
}

// A SystemAttempt is one Request, as far as it has come.
type SystemAttempt struct {
	terminal.UpdateTrial
	ID      string                 `json:"id"`
	Stage   Stage                  `json:"stage,omitempty"`
	Outcome terminal.UpdateOutcome `json:"outcome"`
	Why     string                 `json:"why,omitempty"`
}

// A Stage is noted before it begins, so that the next boot knows which was cut short.
type Stage string

// The stages of a system on trial.
const (
	Installing Stage = "installing"
	Restarting Stage = "restarting"
	Connecting Stage = "connecting"
)

// An Image is the folder in which the card image's files are, which is "/" but in tests.
type Image string

func (i Image) path(name string) string { return filepath.Join(string(i), name) }

func (i Image) present() bool {
	_, err := os.Stat(i.path(versionFile))
	return err == nil
}

func (i Image) installs() bool {
	_, err := os.Stat(i.path(installerUnit))
	return err == nil
}

// Boot tells how the running system was started.
func (i Image) Boot() (slot.Boot, error) {
	cmdline, err := os.ReadFile(i.path("/proc/cmdline"))
	return slot.ParseBoot(string(cmdline)), err
}

// Load takes a damaged state for none: the boot drive, not this, decides what starts.
func (i Image) Load() (SystemState, error) {
	var s SystemState
	err := jsonfile.Load(i.path(systemStateFile), systemFormat, &s)
	if errors.Is(err, jsonfile.ErrDamaged) {
		return SystemState{}, nil
	}
	return s, err
}

// Save is for root. The bridge may read what it writes.
func (i Image) Save(s SystemState) error {
	s.Version = systemFormat
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return datadir.Replace(i.path(systemStateFile), data, 0o644)
}

// lastAttempt reads the request first, since root saves its state before it deletes that.
func (i Image) lastAttempt(f folder) (SystemAttempt, error) {
	if !i.present() {
		return SystemAttempt{}, nil
	}
	var request Request
	_ = jsonfile.Load(f.path(RequestFile), requestFormat, &request)
	s, err := i.Load()
	if request.ID != "" && request.ID != s.Last.ID && i.installs() {
		s.Last = SystemAttempt{ID: request.ID, Outcome: terminal.OnTrial, Stage: Installing}
	}
	if s.Last.Outcome == terminal.OnTrial {
		s.Last.Why = string(s.Last.Stage)
	}
	return s.Last, err
}

// handOver leaves the checks to root, if root is there to make them.
func (i Image) handOver(f folder, arrived *transfer, trial terminal.UpdateTrial) (terminal.UpdateStatus, error) {
	if !i.installs() {
		const why = "this card cannot install a system alone; put it in a computer, and run `comstar card DRIVE --system FILE`"
		return terminal.UpdateStatus{Outcome: terminal.Staged, Why: why}, arrived.verify()
	}
	request := Request{Format: jsonfile.Format{Version: requestFormat}, ID: arrived.id, Offer: arrived.UpdateOffer, Trial: trial}
	return terminal.UpdateStatus{Outcome: terminal.OnTrial, Why: string(Installing)}, jsonfile.Save(f.path(RequestFile), request)
}

func (i Image) findings() []health.Finding {
	const part = "system"
	version, err := os.ReadFile(i.path(versionFile))
	if err != nil {
		return nil
	}
	runs := "it runs " + strings.TrimSpace(string(version))
	boot, bootErr := i.Boot()
	s, stateErr := i.Load()
	found := health.Good(part, "%s", runs)
	switch err := cmp.Or(bootErr, stateErr); {
	case err != nil:
		found = health.Warn(part, runs+", and takes no update: "+err.Error(), "")
	case !i.installs():
		found = health.Warn(part, runs+", which gets no security updates", "see the upgrade steps in CHANGELOG.md")
	case boot.Trial && s.Last.Outcome == terminal.OnTrial:
		found = health.Good(part, "%s, on trial", runs)
	case s.Kept != "" && s.Kept != boot.System:
		found = health.Warn(part, runs+", as flashed, since the updated one could not be started", "send it again with `comstar update`")
	case s.Last.Outcome == terminal.RolledBack:
		found = health.Warn(part, runs+"; the last update was rolled back: "+s.Last.Why, "send a working system with `comstar update`")
	}
	return []health.Finding{found}
}
