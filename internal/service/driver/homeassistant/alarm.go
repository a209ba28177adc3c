package homeassistant

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

// alarmo runs inside Home Assistant, and refuses by doing nothing.
const alarmo = "alarmo"

// next is the state that an exit delay leads to, if the panel tells.
func (e entity) next() string {
	next, _ := e.Attributes.Next.(string)
	if !strings.HasPrefix(next, "armed_") {
		return ""
	}
	return next
}

func (s *server) SetAlarm(ctx context.Context, order home.Order) (string, error) {
	panels, _, err := s.inRoom(ctx, "")
	if err != nil {
		return "", err
	}
	before := panels[0]
	records, _ := s.records(ctx, ids(panels)) // an alarm must be disarmed even if these cannot be read
	if order.Arms() && before.State == home.Arming && before.next() == order.Goal() {
		return before.State, nil
	}
	if err := before.checkOrder(order, records); err != nil {
		return "", err
	}
	err = s.call(ctx, "alarm_"+order.Action, panels, serviceData{Code: order.Code})
	failed := errors.Is(err, errFailed) && order.Arms() // an open outcome would invite the same wrong code again
	if err != nil && !failed {
		return "", err
	}
	answered := failed || records[before.ID].Platform == alarmo
	now, err := s.await(ctx, panels, func(p progress) bool { return p.now.obeys(order) || (answered && p.settled) })
	if err == nil && !now.obeys(order) {
		err = now.disobeyed()
	}
	return now.State, err
}

// obeys takes an exit delay for the order's own, unless the panel says otherwise. None ran before, by checkOrder.
func (e entity) obeys(order home.Order) bool {
	if e.next() == "" {
		return order.MetBy(e.State, order.Goal())
	}
	return order.MetBy(e.State, e.next())
}

// checkOrder has no records if the registry cannot be read.
func (e entity) checkOrder(order home.Order, records map[string]record) error {
	feature := map[string]int{"arm_home": 1, "arm_away": 2, "arm_night": 4}[order.Action]
	defaultCode := records[e.ID].Options.Panel.DefaultCode
	noCode := order.Code == "" && records != nil && (defaultCode == nil || defaultCode == "")
	switch {
	case !order.Arms():
	case e.lacks(feature):
		return tool.Faultf(tool.InvalidParams, "%s has no mode %s", e.ID, strings.TrimPrefix(order.Action, "arm_"))
	case e.State == home.Arming:
		return home.Busy(e.next())
	case noCode && e.Attributes.NeedsCode == true:
		return tool.Faultf(tool.InvalidParams, "%s needs a code to arm", e.ID).WithHint("give it as code")
	}
	return nil
}

func (e entity) disobeyed() error {
	fault := tool.Faultf(tool.DeviceError, "%s did not take the command, and is %.40s", e.ID, e.State)
	if open, _ := e.Attributes.Open.(map[string]any); len(open) > 0 && e.State == "disarmed" {
		return fault.WithHint("close %.200s", strings.Join(slices.Sorted(maps.Keys(open)), ", "))
	}
	return fault.WithHint("check the code, and do not guess; Home Assistant's log says why")
}

func (s *server) Alarm(ctx context.Context) (string, error) {
	entities, _, err := s.inRoom(ctx, "")
	if err != nil {
		return "", err
	}
	return entities[0].State, nil
}
