//go:build interop

package hosted

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
)

// probeScript runs inside a Python server as it starts. It tries to read each file that is listed, and notes how that went.
const probeScript = `import os
here = os.path.dirname(__file__)
with open(f"{here}/{os.getpid()}.report", "w") as report:
    for path in open(f"{here}/paths").read().splitlines():
        try:
            open(path, "rb").read(1)
            print("read", path, file=report)
        except OSError as error:
            print(type(error).__name__, path, file=report)
`

// A probe shows what a real server's own process can read. Its provider file must pass PYTHONPATH on.
type probe struct {
	t      *testing.T
	dir    string
	hidden []string
}

func newProbe(t *testing.T) *probe {
	return &probe{t: t, dir: rig.Files(t, map[string]string{"sitecustomize.py": probeScript, "paths": ""})}
}

func (p *probe) env() string { return "PYTHONPATH=" + p.dir }

// aim has the next children try these files, and one that is not hidden.
func (p *probe) aim(hidden ...string) {
	p.hidden = hidden
	must.Succeed(p.t, os.WriteFile(p.dir+"/paths", []byte(p.dir+"/paths\n"+strings.Join(hidden, "\n")), 0o600))
}

// pids are the children that have started so far.
func (p *probe) pids() (pids []string) {
	reports, _ := filepath.Glob(p.dir + "/*.report")
	for _, report := range reports {
		pids = append(pids, strings.TrimSuffix(filepath.Base(report), ".report"))
	}
	return pids
}

// wantConfined requires that some children have started since aim, and that each could read only the file that is not hidden.
func (p *probe) wantConfined() {
	p.t.Helper()
	want, tried := "read "+p.dir+"/paths\n", 0
	for _, path := range p.hidden {
		want += "PermissionError " + path + "\n"
	}
	for _, pid := range p.pids() {
		report, _ := os.ReadFile(p.dir + "/" + pid + ".report")
		if len(report) > 0 {
			tried++
		}
		if len(report) > 0 && string(report) != want {
			p.t.Errorf("a child found:\n%s", report)
		}
	}
	if tried == 0 {
		p.t.Error("no child tried the files")
	}
}
