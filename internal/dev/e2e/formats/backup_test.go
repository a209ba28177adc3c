package formats_test

import (
	"os"
	"path/filepath"
	"testing"

	"comstar/internal/dev/rig"
)

func TestRestoredHubKeepsItsTerminalsAndTokens(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	hub.AddTerminal("kitchen")
	before := hub.Token("resident")
	file := filepath.Join(t.TempDir(), "hub.tar.gz")
	hub.Run("backup", file).OK()
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 {
		t.Fatalf("the backup is not private: %v, %v", info, err)
	}
	after := hub.Token("grace")

	hub.Run("backup", file).Fails(1, "exists")
	hub.Run("restore", file, "--force").Fails(1, "a hub is running")
	hub.Kill() // which leaves the second token in the write-ahead log
	later := file + ".later"
	hub.Run("backup", later).OK()
	hub.Run("restore", file).Fails(1, "not empty")

	hub.Run("restore", file, "--force").OK()
	if old, _ := filepath.Glob(filepath.Join(hub.Data, "before-restore-*", "hub.db")); len(old) != 1 {
		t.Errorf("the old data is in %q", old)
	}
	hub.Start()
	hub.WaitOnline("kitchen")
	hub.Connect("/mcp", before).Call("play_tone", rig.Args{"tone": "ack"}).OK()
	hub.Post("/mcp", after, "{}").Want(401)

	hub.Stop()
	if err := os.RemoveAll(hub.Data); err != nil {
		t.Fatal(err)
	}
	hub.Run("restore", later).Fails(0, "tokens revoked and terminals unpaired since the backup may work again")
	hub.Start()
	hub.WaitOnline("kitchen")
	hub.Connect("/mcp", after).Call("play_tone", rig.Args{"tone": "ack"}).OK()
}
