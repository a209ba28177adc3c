package speech

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"comstar/internal/platform/child"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

func missing(what, packages string) error {
	return tool.Faultf(tool.DeviceError, "the hub has no %s: it needs %s", what, packages).
		WithHint("run `comstar voice setup`, install that, or name a server under voice in agent.yaml")
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// privateFolder is in memory where the system allows, so that speech reaches no disk and needs no room on one.
func privateFolder() (string, error) {
	const pattern = "comstar-speech"
	if dir, err := os.MkdirTemp("/dev/shm", pattern); err == nil {
		return dir, nil
	}
	return os.MkdirTemp("", pattern)
}

// run starts a program in a private folder with these files, and returns the
// file "out" that it leaves there: these programs cannot write to a pipe.
func run(ctx context.Context, program child.Config, files map[string][]byte) ([]byte, error) {
	dir, err := privateFolder()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	if err != nil {
		return nil, err
	}
	program.Dir = dir
	p, err := child.Start(ctx, program)
	if err != nil {
		return nil, err
	}
	defer p.Stop()
	<-p.Done()
	if err := cmp.Or(ctx.Err(), p.Err()); err != nil {
		return nil, err
	}
	out, err := os.Open(filepath.Join(dir, "out"))
	if err != nil {
		return nil, err
	}
	defer out.Close()
	return readSound(out)
}

func embeddedSay(ctx context.Context, text string) (terminal.Clip, error) {
	text, err := english(text)
	if err != nil {
		return terminal.Clip{}, err
	}
	command := []string{"flite", "-voice", "rms", "-f", "-", "-o", "out"}
	if !installed(command[0]) {
		command = []string{"espeak-ng", "--stdin", "-w", "out"}
	}
	if !installed(command[0]) {
		return terminal.Clip{}, missing("voice", "the package flite or espeak-ng")
	}
	wav, err := run(ctx, child.Config{Command: command, Input: text + "\n"}, nil)
	if err != nil {
		return terminal.Clip{}, err
	}
	return parseWAV(wav)
}
