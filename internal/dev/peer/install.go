package peer

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
)

// Conda installs packages of conda-forge, given as NAME=VERSION, and returns the folder that holds bin/.
func Conda(t testing.TB, packages ...string) string {
	t.Helper()
	return Install(t, packages, func(dir string) []*exec.Cmd {
		if _, err := exec.LookPath("micromamba"); err != nil {
			t.Fatalf("install %s: %v; put micromamba on your PATH", packages[0], err)
		}
		args := []string{"create", "--quiet", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
		return []*exec.Cmd{exec.Command("micromamba", append(args, packages...)...)}
	})
}

// Node returns the folder that holds node, npm and npx, of a release that every peer runs on.
func Node(t testing.TB) string {
	t.Helper()
	return filepath.Join(Conda(t, "nodejs=24"), "bin")
}

// NPM installs packages, given as NAME@VERSION, without running their scripts. It returns the folder that holds node_modules/.
func NPM(t testing.TB, packages ...string) string {
	t.Helper()
	node := Node(t)
	return Install(t, packages, func(dir string) []*exec.Cmd {
		args := []string{"install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"}
		npm := exec.Command(filepath.Join(node, "npm"), append(args, packages...)...)
		npm.Env = append(os.Environ(), "PATH="+node+":"+os.Getenv("PATH"))
		return []*exec.Cmd{npm}
	})
}

// PyPI installs packages, given as NAME==VERSION, for a version of Python. It returns the folder that holds bin/.
func PyPI(t testing.TB, python string, packages ...string) string {
	t.Helper()
	tools := filepath.Join(Conda(t, "python="+python, "uv"), "bin")
	uv := filepath.Join(tools, "uv")
	return Install(t, append(packages[:len(packages):len(packages)], python), func(dir string) []*exec.Cmd {
		return []*exec.Cmd{
			exec.Command(uv, "venv", "--quiet", "--python", filepath.Join(tools, "python"), dir),
			exec.Command(uv, append([]string{"pip", "install", "--quiet", "--compile-bytecode", "--python", dir}, packages...)...),
		}
	})
}

// Install runs commands that fill a new folder, unless that was done before for the same pins, and returns the folder.
// Only the first call needs the network, so make it before the test is isolated.
func Install(t testing.TB, pins []string, commands func(dir string) []*exec.Cmd) string {
	t.Helper()
	cache := filepath.Join(rig.Root(t), ".tools", "peers")
	must.Succeed(t, os.MkdirAll(cache, 0o755))
	cache, err := filepath.EvalSymlinks(cache)
	must.Succeed(t, err)
	name := strings.NewReplacer("/", "-", "@", "-", "=", "-").Replace(strings.TrimPrefix(pins[0], "@"))
	dir := filepath.Join(cache, fmt.Sprintf("%s-%.4x", name, sha256.Sum256([]byte(strings.Join(pins, " ")))))
	lock := flock.New(dir + ".lock") // test packages run side by side
	must.Succeed(t, lock.Lock())
	defer lock.Close()
	if _, err := os.Stat(dir + ".done"); err == nil {
		return dir
	}
	fmt.Printf("Installing %s\n", strings.Join(pins, " "))
	must.Succeed(t, os.RemoveAll(dir))
	for _, command := range commands(dir) {
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("install %s: %v\n%s", pins[0], err, out)
		}
	}
	must.Succeed(t, os.WriteFile(dir+".done", nil, 0o644))
	return dir
}
