package router

import (
	"context"
	"log/slog"
	"time"

	"comstar/internal/tool"
)

// audit writes a call's one line, which never holds its arguments.
func (r *Router) audit(ctx context.Context, provider string, call tool.Call, outcome string, began time.Time) {
	r.log.LogAttrs(ctx, slog.LevelInfo, "call",
		slog.String("user", call.Caller.User), slog.String("token", call.Caller.Token),
		slog.String("provider", provider), slog.String("tool", clip(call.Tool)), slog.String("room", call.Room),
		slog.String("outcome", outcome), slog.Duration("took", time.Since(began)))
}

// outcomeOf keeps a hosted server's own codes out of the log, since they may echo arguments.
func outcomeOf(code tool.Code) string {
	switch code {
	case tool.InvalidParams, tool.Unavailable, tool.Timeout, tool.DeviceError, tool.Unknown, tool.PermissionDenied:
		return string(code)
	}
	return "error"
}

func clip(text string) string { return text[:min(len(text), 128)] }
