package picture

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sync/semaphore"

	"comstar/internal/platform/child"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/sandbox"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	maxOpen   = 8 // pictures that are arriving, or waiting their turn
	scaleTime = 30 * time.Second
	// goAhead follows the file, so that a worker whose input is closed early decodes nothing.
	goAhead = "\nscale it\n"
)

// A Scaler runs [Scale] in a process of its own, one picture at a time. So the hub never holds a large
// file, gets all the memory back, can end a slow decoder, and keeps its keys from a broken one.
type Scaler struct {
	command        []string
	private        func() []string
	open, decoding *semaphore.Weighted
}

// NewScaler takes the command that calls [Work], and the paths to hide from it.
func NewScaler(command []string, private func() []string) *Scaler {
	return &Scaler{command, private, semaphore.NewWeighted(maxOpen), semaphore.NewWeighted(1)}
}

// An answer is the worker's output.
type answer struct {
	Picture       []byte
	Problem, Hint string
}

// Scale passes on an error of the source as it is. Any other is a fault, which is INVALID_PARAMS if the picture is to blame.
func (s *Scaler) Scale(ctx context.Context, source io.Reader, to Target) ([]byte, error) {
	if !s.open.TryAcquire(1) {
		return nil, tool.Faultf(tool.Unavailable, "the hub is already reading %d pictures", maxOpen).WithHint("call again")
	}
	defer s.open.Release(1)
	ctx, cancel := context.WithTimeout(ctx, scaleTime)
	defer cancel()
	scratch, err := os.MkdirTemp("", "comstar-picture")
	if err != nil {
		return nil, broken(ctx, err)
	}
	defer os.RemoveAll(scratch)
	rules := sandbox.Hide(s.private()...)
	rules.DenySockets()
	worker, err := child.Start(ctx, child.Config{Command: s.command, Env: []string{"TMPDIR=" + scratch}, Dir: scratch, Sandbox: rules})
	if err != nil {
		return nil, broken(ctx, err)
	}
	defer worker.Stop()
	if err := feed(ctx, worker, source, to); err != nil {
		return nil, err
	}
	return s.decode(ctx, worker)
}

func feed(ctx context.Context, worker *child.Process, source io.Reader, to Target) error {
	input := bufio.NewWriter(worker.Stdin) // it keeps a write's error, which tells that from a read's
	_ = json.NewEncoder(input).Encode(to)
	size, err := io.Copy(struct{ io.Writer }{input}, io.LimitReader(source, MaxFile+1))
	if input.Flush() != nil {
		return broken(ctx, worker.Lost())
	}
	if size > MaxFile {
		return refusal(hint.Split(errLargeFile))
	}
	return err
}

func (s *Scaler) decode(ctx context.Context, worker *child.Process) ([]byte, error) {
	if err := s.decoding.Acquire(ctx, 1); err != nil {
		return nil, broken(ctx, err)
	}
	defer s.decoding.Release(1)
	defer worker.Stop() // before the next one starts
	// A failure of either shows in the answer.
	_, _ = io.WriteString(worker.Stdin, goAhead)
	_ = worker.Stdin.Close()
	var out answer
	if json.NewDecoder(io.LimitReader(worker.Stdout, 2*terminal.MaxImageBytes)).Decode(&out) != nil {
		return nil, broken(ctx, worker.Lost())
	}
	if out.Problem != "" {
		return nil, refusal(out.Problem, out.Hint)
	}
	return out.Picture, nil
}

func refusal(problem, advice string) error {
	return tool.Faultf(tool.InvalidParams, "read the picture: %.400s", problem).WithHint("%.200s", advice)
}

func broken(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return tool.Faultf(tool.Timeout, "the picture was not scaled in time").WithHint("call again, or send a smaller one")
	}
	return tool.Faultf(tool.Unavailable, "scale the picture: %.400s", cause).WithHint("check the hub's free memory and temporary folder")
}

// Work is the worker's side: it reads a line of Target and a file, and writes an answer.
func Work(ctx context.Context, in io.Reader, out io.Writer) error {
	input, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	input, wanted := bytes.CutSuffix(input, []byte(goAhead))
	line, file, _ := bytes.Cut(input, []byte("\n"))
	var to Target
	if !wanted || json.Unmarshal(line, &to) != nil {
		return fmt.Errorf("the hub gave up on this picture: %w", io.ErrUnexpectedEOF)
	}
	var result answer
	if result.Picture, err = scale(ctx, file, to); err != nil {
		result.Problem, result.Hint = hint.Split(err)
	}
	return json.NewEncoder(out).Encode(result)
}
