package bridge

import (
	"context"
	"errors"
	"log/slog"

	"comstar/internal/platform/panics"
	"comstar/internal/protocol/tool"
)

// errPanicked is no fault, since the handler may have acted before it failed.
var errPanicked = errors.New("the terminal met a bug, which `comstar logs ROOM` shows")

// recoverTools keeps a tool's panic from unwinding through mcp-go.
func recoverTools(log *slog.Logger, tools tool.Set) tool.Set {
	for i, t := range tools {
		tools[i].Run = func(ctx context.Context, call tool.Call, values tool.Values) (_ tool.Result, err error) {
			defer func() {
				if value := recover(); value != nil {
					panics.Log(log, t.Name, value)
					err = errPanicked
				}
			}()
			return t.Run(ctx, call, values)
		}
	}
	return tools
}
