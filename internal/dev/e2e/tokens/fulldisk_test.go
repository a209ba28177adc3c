package tokens_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
)

// restartFull lets another program take whatever the stop has freed.
func restartFull(hub *rig.Hub, disk *rig.Disk, stop func()) {
	stop()
	disk.Fill()
	hub.Start()
	disk.Fill()
}

func TestRevocationsHoldOnAFullDisk(t *testing.T) {
	t.Parallel()
	disk := rig.SmallDisk(t, 4<<20)
	if disk == nil {
		return
	}
	feeder, _ := withFeeder(t)
	hub := rig.StartHub(t, feeder, rig.Env("COMSTAR_DATA="+disk.Dir))
	kept := hub.Token("ada")
	secrets := map[string]string{}
	for _, name := range []string{"attic", "cellar"} {
		secrets[name] = hub.Token(name)
		pair(t, invite(hub, name)).OK()
	}
	hub.AddTerminal("hall")
	ticket := invite(hub, "attic")
	requireGone := func(name, rooms string) {
		t.Helper()
		hub.Post("/mcp", secrets[name], ping).Want(http.StatusUnauthorized)
		requireRooms(t, hub, rooms)
	}

	disk.Fill()
	revoke(t, hub, "attic")
	hub.Run("unpair", "attic").OK()
	requireGone("attic", "cellar hall")
	restartFull(hub, disk, hub.Kill)
	requireGone("attic", "cellar hall")
	pair(t, ticket).Fails(1, "does not know this ticket")

	disk.Free()
	restartFull(hub, disk, hub.Stop) // which leaves no -wal or -shm file
	revoke(t, hub, "cellar")
	hub.Run("unpair", "cellar").OK()
	for _, stop := range []func(){hub.Kill, hub.Stop} {
		restartFull(hub, disk, stop)
		requireGone("cellar", "hall")
	}
	hub.WaitOnline("hall")
	hub.Connect("/mcp", kept).Call("volume_get", nil).OK()
	hub.Run("token", "create", "cy").Fails(1, "disk has room")
	backUp(t, hub)

	disk.Free()
	hub.Connect("/mcp", hub.Token("cy")).Call("feeder_feed", nil).OK()
}

func TestAnEarlierReleasesFolderStartsAndRevokesOnAFullDisk(t *testing.T) {
	t.Parallel()
	disk := rig.SmallDisk(t, 4<<20)
	if disk == nil {
		return
	}
	const full, guest = "cst_fulltesttesttesttesttesttesttesttesttest", "cst_guesttesttesttesttesttesttesttesttesttes"
	must.Succeed(t, os.CopyFS(disk.Dir, os.DirFS("../formats/testdata/1-first-release/hub")))
	disk.Fill()
	hub := rig.StartHub(t, rig.Env("COMSTAR_DATA="+disk.Dir))
	if names := hub.Connect("/mcp", full).Names(); !slices.Contains(names, "kitchen_feeder_feed") {
		t.Errorf("the tools are %q", names)
	}
	hub.Run("operations").OK()
	for _, token := range tokensOf(hub) {
		if !token.Limited() {
			hub.Run("token", "revoke", token.ID).OK()
		}
	}
	hub.Run("unpair", "kitchen").OK()
	requireGone := func() {
		t.Helper()
		hub.Post("/mcp", full, ping).Want(http.StatusUnauthorized)
		hub.Connect("/mcp", guest)
		requireRooms(t, hub, "")
	}
	restartFull(hub, disk, hub.Kill)
	requireGone()

	disk.Free()
	hub.Token("cy")
	hub.Restart()
	requireGone()
	if markers, _ := filepath.Glob(filepath.Join(disk.Dir, "revoked-*")); markers != nil {
		t.Errorf("left over: %s", strings.Join(markers, " "))
	}
}
