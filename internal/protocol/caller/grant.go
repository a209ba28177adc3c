package caller

import (
	"context"
	"slices"
)

type grantsKey struct{}

// WithGrant returns a context that ends, with grant's cause, when grant does: as when a token is revoked. Call release in the end.
func WithGrant(ctx, grant context.Context) (_ context.Context, release func()) {
	grants := append(slices.Clip(Grants(ctx)), grant)
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, grantsKey{}, grants))
	stop := context.AfterFunc(grant, func() { cancel(context.Cause(grant)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// Grants are what a call's access rests on. Work that outlasts its caller's hang-up still ends with any of them.
func Grants(ctx context.Context) []context.Context {
	grants, _ := ctx.Value(grantsKey{}).([]context.Context)
	return grants
}
