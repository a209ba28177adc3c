package neural

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"comstar/internal/platform/cli"
	"comstar/internal/platform/hint"
)

//go:embed python/*.py python/requirements.txt
var embedded embed.FS

var scripts, _ = fs.Sub(embedded, "python")

var scriptsFolder = sync.OnceValue(func() string {
	var contents []any
	entries, _ := fs.ReadDir(scripts, ".")
	for _, entry := range entries {
		contents = append(contents, script(entry.Name()))
	}
	return folderName("scripts", contents...)
})

func script(name string) string {
	text, _ := fs.ReadFile(scripts, name)
	return string(text)
}

func writeScripts(_ context.Context, into string) error { return os.CopyFS(into, scripts) }

// identify fails on a Python that will not do, and prints what a virtual environment depends on.
const identify = `import sys, platform
if sys.version_info < (3, 11): sys.exit("it is version " + platform.python_version())
import ensurepip
print(sys.version_info[:2], sys.base_prefix, platform.machine())`

// pythonPart is a virtual environment. An upgrade of the system's Python gives it a new name.
func (s Setup) pythonPart(ctx context.Context) (part, error) {
	identity, err := s.runPython(ctx, s.Python, "-c", identify)
	if err != nil {
		return part{}, hint.Add(fmt.Errorf("run %s: %w", s.Python, err), "install Python 3.11 or later, as with `apt install python3-venv`")
	}
	return part{folderName("python", identity, script("requirements.txt")), s.installPackages}, nil
}

func (s Setup) installPackages(ctx context.Context, into string) error {
	s.Report("Installing CTranslate2 and Piper from PyPI.")
	if _, err := s.runPython(ctx, s.Python, "-m", "venv", into); err != nil {
		return fmt.Errorf("make a virtual environment: %w", err)
	}
	requirements := filepath.Join(s.dir, scriptsFolder(), "requirements.txt")
	_, err := s.runPython(ctx, filepath.Join(into, "bin", "python"), "-m", "pip", "install", "--require-hashes", "--only-binary", ":all:",
		"--no-cache-dir", "--no-input", "--disable-pip-version-check", "--requirement", requirements)
	if err != nil {
		return hint.Add(fmt.Errorf("install the Python packages: %w", err), "check the network and the disk, and run this again")
	}
	return nil
}

// runPython passes on the whole environment, which may set pip's proxy or index. It returns the last line printed.
func (s Setup) runPython(ctx context.Context, python string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, python, append([]string{"-I", "-u"}, args...)...)
	printed := &lastLine{report: s.Report}
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, printed, printed
	if err := cmd.Run(); err != nil {
		return "", cmp.Or(ctx.Err(), printed.explain(err))
	}
	return printed.line, nil
}

// A lastLine keeps the end of a program's output, and reports the packages that pip turns to.
type lastLine struct {
	report        func(string, ...any)
	line, pending string
}

func (l *lastLine) Write(data []byte) (int, error) {
	lines := strings.Split(l.pending+string(data), "\n")
	l.pending = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		l.line = cmp.Or(cli.Printable(strings.TrimSpace(line)), l.line)
		if name, ok := strings.CutPrefix(line, "Collecting "); ok {
			name, _, _ = strings.Cut(name, " ")
			l.report("  %s", cli.Printable(name))
		}
	}
	return len(data), nil
}

func (l *lastLine) explain(err error) error {
	if l.line == "" {
		return err
	}
	return fmt.Errorf("%w: %.500s", err, l.line)
}
