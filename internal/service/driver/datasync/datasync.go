// Package datasync serves iot.data_sync: a queue on disk, uploaded in keyed batches.
package datasync

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"comstar/internal/platform/database"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

// Name is the service's.
const Name = "iot.data_sync"

const (
	storeFile     = "data-sync.db"
	maxRecordSize = 64 << 10
	// batchTimeout bounds the upload of one batch.
	batchTimeout = time.Minute
)

// A destination takes batches. Its errors are those of driver.Driver.
type destination interface {
	upload(ctx context.Context, b batch) error
	Health(ctx context.Context) error
	Close() error
}

type syncer struct {
	queue
	to        destination
	batchSize int
	turn      *semaphore.Weighted // held by the one flush that uploads
	problem   atomic.Pointer[string]

	closed     context.Context
	shut       context.CancelFunc
	calls      sync.RWMutex // read-locked by each call, so that Close can wait for them
	background sync.WaitGroup
}

func open(l Limits, env driver.Env, connect func() destination) (driver.Driver, error) {
	db, err := database.Open(filepath.Join(env.Data, storeFile), []string{schema})
	if err != nil {
		return nil, err
	}
	s := &syncer{
		queue: queue{db, int64(l.MaxRecords), int64(l.MaxMiB) << 20}, to: connect(), batchSize: l.BatchSize, turn: semaphore.NewWeighted(1),
	}
	s.closed, s.shut = context.WithCancel(context.Background())
	if l.IntervalMs > 0 {
		s.background.Go(func() { s.flushEvery(time.Duration(l.IntervalMs)*time.Millisecond, env) })
	}
	return s, nil
}

// flushEvery goes through the runtime, so that its uploads give way like any P2. A run of failures is logged once.
func (s *syncer) flushEvery(interval time.Duration, env driver.Env) {
	for failing := false; ; {
		if !wakeup.Sleep(s.closed, interval) {
			return
		}
		if backlog, err := s.totals(); err == nil && backlog.Queued == 0 {
			continue
		}
		result, err := env.Call(s.closed, Name, "flush")
		if fault := result.Fault(); fault != nil {
			err = fault
		}
		if err != nil && !failing && s.closed.Err() == nil {
			env.Log.Warn("cannot upload the queued records; they are kept, and will be tried again", "why", err)
		}
		failing = err != nil
	}
}

// enter admits a call, unless the driver is closed.
func (s *syncer) enter() (leave func(), _ error) {
	s.calls.RLock()
	if s.closed.Err() != nil {
		s.calls.RUnlock()
		return nil, driver.Stopped()
	}
	return s.calls.RUnlock, nil
}

func (s *syncer) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	leave, err := s.enter()
	if err != nil {
		return nil, err
	}
	defer leave()
	switch request.Method.Name {
	case "enqueue":
		record, _ := request.Arguments["record"].(string)
		return s.enqueue(request.Key, record)
	case "flush":
		return s.flush(ctx)
	}
	status, err := s.totals()
	if err != nil {
		return nil, storeFault(err)
	}
	if problem := s.problem.Load(); problem != nil {
		status.Problem = *problem
	}
	return json.Marshal(status)
}

func storeFault(err error) error {
	return tool.AsFault(fmt.Errorf("use %s: %w; check the disk", storeFile, err), tool.Unavailable)
}

func (s *syncer) enqueue(key, record string) (json.RawMessage, error) {
	if record == "" || len(record) > maxRecordSize {
		return nil, tool.Faultf(tool.InvalidParams, "record takes 1 to %d bytes", maxRecordSize)
	}
	data := json.RawMessage(record)
	if start := strings.TrimSpace(record); !json.Valid(data) || (start[0] != '{' && start[0] != '[') {
		data, _ = json.Marshal(record)
	}
	if err := s.add(key, data); err != nil {
		return nil, storeFault(err)
	}
	return receipt(key), nil
}

func receipt(key string) json.RawMessage {
	output, _ := json.Marshal(struct {
		Success bool   `json:"success"`
		ID      string `json:"id"`
	}{true, key})
	return output
}

// Ask is part of driver.Asker.
func (s *syncer) Ask(_ context.Context, question driver.Question) (driver.Answer, error) {
	leave, err := s.enter()
	if err != nil {
		return driver.Answer{}, err
	}
	defer leave()
	if accepted, err := s.settle(question); err != nil || !accepted {
		return driver.Answer{}, err
	}
	return driver.Answer{Done: true, Output: receipt(question.Key)}, nil
}

// flush stops at the backlog that it found, so a steady stream of records cannot keep it running.
func (s *syncer) flush(ctx context.Context) (json.RawMessage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.closed, cancel)()
	if s.turn.Acquire(ctx, 1) != nil {
		return nil, tool.Faultf(tool.Unavailable, "another flush is still running")
	}
	defer s.turn.Release(1)
	before, err := s.totals()
	now := before
	for err == nil && now.Uploaded < before.Uploaded+before.Queued {
		if err := s.uploadBatch(ctx); err != nil {
			if ctx.Err() == nil { // being preempted is no problem
				s.problem.Store(new(err.Error()))
			}
			return nil, err
		}
		s.problem.Store(nil)
		now, err = s.totals()
	}
	if err != nil {
		return nil, storeFault(err)
	}
	return json.Marshal(struct {
		Success  bool  `json:"success"`
		Uploaded int64 `json:"uploaded"`
		Queued   int64 `json:"queued"`
	}{true, now.Uploaded - before.Uploaded, now.Queued})
}

func (s *syncer) uploadBatch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	b, err := s.next(s.batchSize)
	if err != nil {
		return storeFault(err)
	} else if b.records == 0 {
		return tool.Faultf(tool.DeviceError, "%s counts records that it does not hold", storeFile).WithHint("move it aside to start afresh")
	}
	if err := s.to.upload(ctx, b); err != nil {
		return err
	}
	if err := s.acknowledge(b); err != nil {
		return fmt.Errorf("batch %s was uploaded, and will be again, since %s cannot be written: %w", b.key, storeFile, err)
	}
	return nil
}

func (s *syncer) Health(ctx context.Context) error {
	if _, err := s.totals(); err != nil {
		return storeFault(err)
	}
	return s.to.Health(ctx)
}

func (s *syncer) Close() error {
	s.shut()
	s.background.Wait()
	s.calls.Lock()
	defer s.calls.Unlock()
	_ = s.to.Close()
	return s.db.Close()
}
