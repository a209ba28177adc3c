package speech

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"comstar/internal/child"
	"comstar/internal/terminal"
	"comstar/internal/tool"
)

func missing(what, packages string) error {
	return tool.Faultf(tool.DeviceError, "the hub has no %s: it needs %s", what, packages).
		WithHint("install that, or name a server under voice in agent.yaml")
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// run returns the file "out" that a program leaves in dir, as these programs cannot write to a pipe.
func run(ctx context.Context, dir, stdin string, command ...string) ([]byte, error) {
	p, err := child.Start(child.Config{Command: command, Dir: dir})
	if err != nil {
		return nil, err
	}
	defer p.Stop()
	_, _ = io.WriteString(p.Stdin, stdin) // one sentence fits the pipe, and an early exit shows in Err
	_ = p.Stdin.Close()
	select {
	case <-p.Done():
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := p.Err(); err != nil {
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
	command := []string{"flite", "-voice", "rms", "-f", "-", "-o", "out"}
	if !installed(command[0]) {
		command = []string{"espeak-ng", "--stdin", "-w", "out"}
	}
	if !installed(command[0]) {
		return terminal.Clip{}, missing("voice", "the package flite or espeak-ng")
	}
	dir, err := os.MkdirTemp("", "comstar-speech")
	if err != nil {
		return terminal.Clip{}, err
	}
	defer os.RemoveAll(dir)
	wav, err := run(ctx, dir, text+"\n", command...)
	if err != nil {
		return terminal.Clip{}, err
	}
	return parseWAV(wav)
}
