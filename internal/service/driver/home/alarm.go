package home

import (
	"cmp"
	"strings"

	"comstar/internal/protocol/tool"
)

// Arming is a panel's state during an exit delay.
const Arming = "arming"

// An Order is for an alarm panel. Its Action is disarm, arm_away, arm_home or arm_night.
type Order struct{ Action, Code string }

// Arms reports whether the order is any but disarm.
func (o Order) Arms() bool { return strings.HasPrefix(o.Action, "arm_") }

// Goal is the state that the order should end in.
func (o Order) Goal() string {
	if o.Arms() {
		return "armed_" + strings.TrimPrefix(o.Action, "arm_")
	}
	return "disarmed"
}

// MetBy counts an exit delay only if next, the state that it leads to, is the goal.
func (o Order) MetBy(state, next string) bool {
	return state == o.Goal() || (o.Arms() && state == Arming && next == o.Goal())
}

// Busy refuses to arm during an exit delay, which a panel may carry on with as if it had agreed. Next may be empty.
func Busy(next string) error {
	return tool.Faultf(tool.DeviceError, "the alarm is already in an exit delay, which leads to %s", cmp.Or(next, "a mode that it does not tell")).
		WithHint("wait for the delay to end, or disarm, and then arm again")
}
