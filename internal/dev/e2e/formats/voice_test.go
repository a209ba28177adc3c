package formats_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
)

const (
	voice       = "testdata/4-voice/"
	voiceRecord = ".voice/installed.json"
)

func TestTheRecordOfSpeechEnginesOpensAndStaysOutOfBackups(t *testing.T) {
	t.Parallel()
	data, backup := copyOf(t, voice), filepath.Join(t.TempDir(), "backup.tar.gz")
	hub := startHub(t, data)
	if found := hub.Run("doctor").Stdout; !strings.Contains(found, "whisper-small.en does not start") {
		t.Errorf("of engines that are gone, doctor says:\n%s", found)
	}
	hub.Run("backup", backup).OK()
	if names, err := exec.Command("tar", "-tzf", backup).Output(); err != nil || strings.Contains(string(names), "voice") {
		t.Errorf("the backup holds %s, %v", names, err)
	}

	fresh := copyOf(t, voice)
	rig.Run(t, nil, rig.HubProgram, "restore", "--data", fresh, backup).OK()
	defer makeNewer(t, filepath.Join(fresh, voiceRecord))()
	rig.Run(t, nil, rig.HubProgram, "voice", "setup", "--data", fresh).Fails(1, "upgrade comstar")
}
