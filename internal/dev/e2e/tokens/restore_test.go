package tokens_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/google"
)

func backUp(t *testing.T, hub *rig.Hub) (file string) {
	file = filepath.Join(t.TempDir(), "hub.tar.gz")
	hub.Run("backup", file).OK()
	return file
}

func TestARestoreKeepsWhatWasSpentAndRevoked(t *testing.T) {
	t.Parallel()
	feeder, orders := withFeeder(t)
	hub := rig.StartHub(t, feeder)
	kept, revoked := hub.Token("ada"), hub.Token("bob")
	must.Succeed(t, google.Open(hub.Data).Save("bob", google.Grant{RefreshToken: "r"}))
	pair(t, invite(hub, "attic")).OK()
	replaced := hub.AddTerminal("hall")
	replaced.Stop()
	used := invite(hub, "hall")
	withdrawn := invite(hub, "cellar")
	file := backUp(t, hub)

	hub.Connect("/mcp", kept).Call("feeder_feed", rig.Args{"idempotency_key": "supper"}).OK()
	revoke(t, hub, "bob")
	hub.Run("google", "unlink", "bob").OK()
	hub.Run("unpair", "attic").OK()
	hub.Run("unpair", "cellar").OK()
	successor := rig.NewTerminal(t)
	successor.Run("pair", used).OK()
	hub.Kill()
	hub.Run("restore", "--force", file).Fails(0, `msg="revoked a token" audit=access by=restore`)
	hub.Start()

	hub.Connect("/mcp", kept).Call("feeder_feed", rig.Args{"idempotency_key": "supper"}).OK()
	if orders.Load() != 1 {
		t.Errorf("the feeder got %d orders", orders.Load())
	}
	if users := google.Open(hub.Data).Users(); users != nil {
		t.Errorf("%q are linked", users)
	}
	requireRooms(t, hub, "hall")
	pair(t, used).Fails(1, "ticket")
	pair(t, withdrawn).Fails(1, "ticket")
	hub.Post("/mcp", revoked, ping).Want(http.StatusUnauthorized)
	replaced.Start()
	replaced.WaitLog("not paired with the hub")
	successor.Start()
	hub.WaitOnline("hall")
}

// killAtFirstMove runs a restore, and kills it once it has moved hub.db out of the data folder.
func killAtFirstMove(t *testing.T, hub *rig.Hub, file string) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	must.Succeed(t, err)
	events := os.NewFile(uintptr(fd), "inotify")
	defer events.Close()
	_, err = unix.InotifyAddWatch(fd, filepath.Join(hub.Data, "hub.db"), unix.IN_MOVE_SELF)
	must.Succeed(t, err)
	restore := rig.Command(t, []string{"TMPDIR=" + t.TempDir()}, rig.Binary(t, rig.HubProgram), "restore", "--force", "--data", hub.Data, file)
	must.Succeed(t, restore.Start())
	must.Succeed(t, events.SetReadDeadline(time.Now().Add(wait.Patience)))
	_, err = events.Read(make([]byte, 4096))
	_ = restore.Process.Kill()
	_ = restore.Wait()
	must.Succeed(t, err)
}

func TestAHubStartsWholeAfterAKilledRestore(t *testing.T) {
	t.Parallel()
	feeder, orders := withFeeder(t)
	hub := rig.StartHub(t, feeder)
	token := hub.Token("ada")
	hub.Connect("/mcp", token).Call("feeder_feed", rig.Args{"idempotency_key": "supper"}).OK()
	file := backUp(t, hub)
	hub.Stop()
	for i := range 2000 { // so that the kill has many moves to fall between
		must.Succeed(t, os.WriteFile(filepath.Join(hub.Data, fmt.Sprint("i", i)), nil, 0o600))
	}
	killAtFirstMove(t, hub, file)

	hub.Start()
	hub.Connect("/mcp", token).Call("feeder_feed", rig.Args{"idempotency_key": "supper"}).OK()
	if left, _ := filepath.Glob(filepath.Join(hub.Data, "i*")); orders.Load() != 1 || len(left) > 0 {
		t.Errorf("the feeder got %d orders, and %d old files are left", orders.Load(), len(left))
	}
}
