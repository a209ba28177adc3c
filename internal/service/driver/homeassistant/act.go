package homeassistant

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"comstar/internal/platform/wakeup"
)

// The state is read back at once, and then ever less often. After settleTime, one that has not moved is not expected to.
const (
	firstPoll  = 25 * time.Millisecond
	lastPoll   = 400 * time.Millisecond
	settleTime = time.Second
)

// errFailed is a 500: the action has ended, in an error. Before release 2026.9, so did one that was refused as invalid.
var errFailed = errors.New("the action failed in Home Assistant, whose log says why")

type serviceData struct {
	Entities    []string `json:"entity_id"`
	Brightness  int      `json:"brightness_pct,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	Mode        string   `json:"hvac_mode,omitempty"`
	Code        string   `json:"code,omitempty"`
}

// call proves nothing by succeeding: the answer is 200 [] for a dead device and a slow one alike.
func (s *server) call(ctx context.Context, action string, entities []entity, data serviceData) error {
	data.Entities = ids(entities)
	path := "services/" + s.domain + "/" + action
	status, _, err := s.send(ctx, path, data)
	switch {
	case err != nil:
		return err
	case status == http.StatusInternalServerError:
		return fmt.Errorf("/api/%s answered 500: %w", path, errFailed)
	case status > http.StatusInternalServerError && status != http.StatusServiceUnavailable:
		return fmt.Errorf("/api/%s answered %d, which leaves the outcome open", path, status)
	case status != http.StatusOK:
		return refusal(path, status)
	}
	return nil
}

// A progress is an entity before an action, and now.
type progress struct {
	before, now entity
	settled     bool
}

// await returns the last entity, once done holds for each.
func (s *server) await(ctx context.Context, entities []entity, done func(progress) bool) (now entity, err error) {
	began := time.Now()
	for _, before := range entities {
		for pause := firstPoll; ; pause = min(2*pause, lastPoll) {
			settled := time.Since(began) >= settleTime
			now, err = s.get(ctx, before.ID)
			if err == nil && done(progress{before, now, settled}) {
				break
			}
			if !wakeup.Sleep(ctx, pause) {
				return now, fmt.Errorf("%s did not reach the state asked for: %w", before.ID, ctx.Err())
			}
		}
	}
	return now, nil
}
