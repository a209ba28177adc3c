package home

import "strings"

// An Order is for an alarm panel. Its Action is disarm, arm_away, arm_home or arm_night.
type Order struct{ Action, Code string }

// MetBy counts an exit delay as armed.
func (o Order) MetBy(state string) bool {
	if mode, arms := strings.CutPrefix(o.Action, "arm_"); arms {
		return state == "armed_"+mode || state == "arming"
	}
	return state == "disarmed"
}
