package hub

import (
	"context"

	"comstar/internal/footprint"
	"comstar/internal/operator"
)

func readRuntime(context.Context, operator.None) (footprint.Runtime, error) {
	return footprint.Read(), nil
}
