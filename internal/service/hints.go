package service

import "slices"

// harmless names, by built-in service, the side effects that lose nothing and that anyone may undo.
// It is here and not in their files, so that it holds for an older terminal's copy too.
// Arming and disarming, clearing an alert and replacing a destination are left out on purpose.
var harmless = map[string][]string{
	"home.lights":        {"set_state"},
	"home.security":      {},
	"home.thermostat":    {"set_temperature", "set_mode"},
	"iot.alert":          {"trigger"},
	"iot.data_sync":      {"enqueue", "flush"},
	"iot.sensor":         {},
	"vehicle.climate":    {"set_temperature", "set_fan", "set_air_conditioning"},
	"vehicle.media":      {"play", "stop", "skip", "set_volume"},
	"vehicle.navigation": {},
}

// setHints gives a method what its file says of it, or else what is known of a built-in's, or else the cautious values.
func (m *Method) setHints(service string, f methodFile) {
	methods, builtin := harmless[service]
	m.Destructive = m.SideEffect && !slices.Contains(methods, m.Name)
	m.OpenWorld = !builtin || (service == "iot.data_sync" && m.SideEffect) // which uploads
	if f.Destructive != nil {
		m.Destructive = *f.Destructive
	}
	if f.OpenWorld != nil {
		m.OpenWorld = *f.OpenWorld
	}
	if m.Destructive && !m.SideEffect {
		f.At.Errorf("destructive", "a method with side_effect: false cannot be destructive; remove one of the two")
	}
}
