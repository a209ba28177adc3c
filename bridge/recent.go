package bridge

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"sync"

	"comstar/internal/protocol/terminal"
)

const recentBytes = 64 << 10

// recentLog keeps the end of the log for `comstar logs`. It grows only as lines come.
type recentLog struct {
	mu    sync.Mutex
	lines []string
	size  int
}

// beside returns a logger that writes both here and to log.
func (r *recentLog) beside(log *slog.Logger) *slog.Logger {
	return slog.New(slog.NewMultiHandler(log.Handler(), slog.NewTextHandler(r, nil)))
}

// Write takes one line, as slog's handler gives it, and drops the oldest to make room.
func (r *recentLog) Write(record []byte) (int, error) {
	line := string(bytes.TrimSuffix(record[:min(len(record), terminal.MaxLogLine)], []byte("\n")))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines, r.size = append(r.lines, line), r.size+len(line)
	for r.size > recentBytes || len(r.lines) > terminal.MaxLogLines {
		r.size -= len(r.lines[0])
		r.lines[0], r.lines = "", r.lines[1:]
	}
	return len(record), nil
}

func (r *recentLog) tail(_ context.Context, request terminal.LogRequest) (terminal.Log, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	count := min(max(request.Lines, 0), len(r.lines))
	return terminal.Log{Lines: slices.Clone(r.lines[len(r.lines)-count:])}, nil
}
