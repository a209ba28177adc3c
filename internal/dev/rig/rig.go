// Package rig runs the real programs for end-to-end tests, on loopback and in
// folders of their own. Start at [StartHub]:
//
//	hub := rig.StartHub(t)
//	hub.AddTerminal("kitchen")
//	client := hub.Connect("/mcp", hub.Token("resident"))
//	client.Call("volume_set", rig.Args{"percent": 40}).Is(`{"ok":true,"percent":40,"muted":false}`)
//
// Everything ends with the test. A test that fails shows its children's logs,
// and a data race or a panic in a child fails it.
package rig

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// The programs.
const (
	HubProgram    = "comstar"
	BridgeProgram = "comstar-bridge"
)

// Main is a package's TestMain. These tests mostly wait, so unless -parallel
// says otherwise it runs more of them at once than there are cores.
func Main(m *testing.M) { MainAtOnce(m, max(8, runtime.GOMAXPROCS(0))) }

// MainAtOnce is Main for tests that keep a core busy, and so would only slow each other down.
func MainAtOnce(m *testing.M, tests int) {
	_ = flag.Set("test.parallel", strconv.Itoa(tests))
	m.Run()
}

// Root is the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := findRoot()
	check(t, err)
	return dir
}

func findRoot() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); missing == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("no go.mod lies above the working folder; run the tests with `go test`")
}

// NodeDir is the folder whose node_modules holds the npm packages that tests use.
func NodeDir(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Root(t), "internal", "dev", "rig", "node")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		t.Fatalf("%v; `make test` installs it", err)
	}
	return dir
}

// Binary is the path of a program: in $COMSTAR_TEST_BIN, or else built from this tree. A whole path stays as it is.
func Binary(t testing.TB, program string) string {
	t.Helper()
	if filepath.IsAbs(program) {
		return program
	}
	dir, err := binaries()
	check(t, err)
	return filepath.Join(dir, program)
}

var binaries = sync.OnceValues(func() (string, error) {
	root, err := findRoot()
	if err != nil {
		return "", err
	}
	dependOnSources(root)
	if dir := os.Getenv("COMSTAR_TEST_BIN"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, args := filepath.Join(root, ".tools", "test"), []string{"build", "-buildvcs=false"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		dir, args = dir+"-race", append(args, "-race")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock") // test packages run side by side
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	build := exec.Command("go", append(args, "-o", dir+"/", "./cmd/"+HubProgram, "./cmd/"+BridgeProgram)...)
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the programs: %w\n%s", err, out)
	}
	return dir, nil
})

// dependOnSources lists the source folders, which is how `go test` learns that
// a cached result ends when the programs change.
func dependOnSources(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root &&
			(strings.HasPrefix(entry.Name(), ".") || slices.Contains([]string{"node_modules", "bin", "dist"}, entry.Name())) {
			return fs.SkipDir
		}
		return err
	})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
