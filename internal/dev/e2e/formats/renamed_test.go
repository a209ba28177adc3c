package formats_test

import (
	"os"
	"path/filepath"
	"testing"

	"comstar/internal/dev/must"
)

func TestARenamedRoomKeepsItsDoubt(t *testing.T) {
	t.Parallel()
	data := copyOf(t, first+"hub")
	must.Succeed(t, os.WriteFile(filepath.Join(data, "hub.db"), []byte(read(t, "testdata/11-renamed/hub.db")), 0o600))
	var doubts []struct{ Key, Room string }
	startHub(t, data).Run("reconcile", "--json").JSON(&doubts)
	rooms := map[string]string{}
	for _, doubt := range doubts {
		rooms[doubt.Key] = doubt.Room
	}
	if rooms["supper"] != "galley" { // the journal has it under kitchen
		t.Errorf("in doubt are %v", doubts)
	}
}
