// Package viss serves the vehicle services over COVESA's VISS, versions 2 and 3.
package viss

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

type vehicle struct {
	server
	methods map[string]method
	turn    *semaphore.Weighted // one change at a time, or two destinations could mix
	closed  atomic.Bool
}

func (v *vehicle) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	if request.Method.SideEffect {
		if v.turn.Acquire(ctx, 1) != nil {
			return nil, tool.Faultf(tool.Unavailable, "the vehicle is still busy with an earlier change")
		}
		defer v.turn.Release(1)
	}
	s, err := v.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	return v.methods[request.Method.Name](ctx, s, request.Arguments)
}

func (v *vehicle) connect(ctx context.Context) (*session, error) {
	if v.closed.Load() {
		return nil, driver.Stopped()
	}
	return v.dial(ctx)
}

// Health reads one of the service's signals, which tries the token too.
func (v *vehicle) Health(ctx context.Context) error {
	s, err := v.connect(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	signal := "driver_temperature"
	if v.methods["play"] != nil {
		signal = "volume"
	} else if v.methods["set_destination"] != nil {
		signal = "latitude"
	}
	_, err = s.get(ctx, signal)
	return err
}

func (v *vehicle) Close() error {
	v.closed.Store(true)
	return nil
}
