package router

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"comstar/internal/protocol/tool"
)

// A Record tells of one call that has ended.
type Record struct {
	Began                time.Time
	Took                 time.Duration
	User, Token          string
	Provider, Tool, Room string // a caller may have made Tool up
	Outcome              string // "ok", a code, "error" or "no_such_tool"
	// Problem may echo arguments, so it stays out of the log.
	Problem string
}

// Observe has the function, which must not block, told of every call. Use it before the first.
func (r *Router) Observe(observer func(Record)) { r.observers = append(r.observers, observer) }

// audit writes a call's one line, which holds no argument but the room that it named.
// That one stays out of the record, since observers keep something for each room, and a caller can make rooms up.
func (r *Router) audit(ctx context.Context, provider string, call tool.Call, namedRoom string, began time.Time, outcome, problem string) {
	record := Record{
		Began: began, Took: time.Since(began), User: call.Caller.User, Token: call.Caller.Token,
		Provider: provider, Tool: clip(call.Tool), Room: call.Room, Outcome: outcome,
	}
	if problem != "" {
		record.Problem = fmt.Sprintf("%.300s", problem)
	}
	r.log.LogAttrs(ctx, slog.LevelInfo, "call",
		slog.String("user", record.User), slog.String("token", record.Token),
		slog.String("provider", provider), slog.String("tool", record.Tool), slog.String("room", cmp.Or(record.Room, namedRoom)),
		slog.String("outcome", outcome), slog.Duration("took", record.Took))
	for _, observe := range r.observers {
		observe(record)
	}
}

// outcomeOf keeps a hosted server's own codes out of the log, since they may echo arguments.
func outcomeOf(code tool.Code) string {
	switch code {
	case tool.InvalidParams, tool.Unavailable, tool.Timeout, tool.DeviceError, tool.Unknown, tool.PermissionDenied:
		return string(code)
	}
	return "error"
}

// clip copies what it cuts, so that a record does not keep a huge name alive.
func clip(text string) string {
	if len(text) <= 128 {
		return text
	}
	return fmt.Sprintf("%.128s", text)
}
