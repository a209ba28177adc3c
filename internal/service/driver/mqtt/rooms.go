package mqtt

import (
	"maps"
	"slices"
	"strings"

	"comstar/internal/platform/broker"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

// A target is one part of a device, or a group.
type target struct {
	part
	owner string // the device's or the group's name
	// followed means that its last report is preferred to asking. The bridge need not answer for a group whose state is
	// unchanged, and has no way to ask most Tuya datapoint devices, whatever they expose.
	followed bool
}

func (t target) String() string {
	if t.endpoint == "" {
		return t.owner
	}
	return t.owner + "/" + t.endpoint
}

func (d *device) topic(name string) string { return d.BaseTopic + "/" + name }

// inRoom returns a room's targets that are online, of which there is at least one, and names the devices that are not.
func (d *device) inRoom(room string) (online []target, offline []string, err error) {
	targets, err := d.targets(room)
	if err != nil {
		return nil, nil, err
	}
	for _, t := range targets {
		err = d.available(d.topic(t.owner) + "/availability")
		if err == nil {
			online = append(online, t)
		} else if !slices.Contains(offline, t.owner) {
			offline = append(offline, t.owner)
		}
	}
	if online == nil {
		return nil, nil, err
	}
	return online, offline, nil
}

func (d *device) targets(room string) (targets []target, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	names, err := d.named(room)
	if err != nil && d.service == home.Lights && caller.RoomKey(room) == home.All { // unless something has that name
		names, err = d.everyLight()
	}
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, name := range names {
		found, err := d.resolve(name)
		if err != nil {
			return nil, err
		}
		for _, t := range found {
			if !seen[t.String()] {
				targets = append(targets, t)
			}
			seen[t.String()] = true
		}
	}
	return targets, nil
}

// named needs mu.
func (d *device) named(room string) ([]string, error) {
	if len(d.Rooms) > 0 {
		entry, err := home.Find("room", room, d.Rooms)
		return entry.Value, err
	}
	name, err := home.Pick("room", room, d.known())
	if owner, endpoint := d.split(room); err != nil && endpoint != "" && d.paired.nodes[owner].described {
		return []string{room}, nil // a device's only endpoint goes unlisted
	}
	plain := broker.CheckTopic(room) == nil && !strings.Contains(room, "/") && room != "bridge" && caller.RoomKey(room) != home.All
	if err != nil && d.paired.nodes == nil && plain {
		return []string{room}, nil // only trying can tell
	}
	return []string{name}, err
}

// known names what can be a room or, if the bridge has listed nothing, all that was heard. It needs mu.
func (d *device) known() (names []string) {
	if d.paired.nodes == nil {
		return d.heardNames()
	}
	for name, n := range d.paired.nodes {
		if len(n.parts) > 0 && !n.parts[0].byName {
			names = append(names, name)
		}
		for _, p := range n.parts {
			if p.endpoint != "" && len(n.parts) > 1 {
				names = append(names, name+"/"+p.endpoint)
			}
		}
	}
	if d.service == home.Lights {
		names = slices.AppendSeq(names, maps.Keys(d.groups.nodes))
	}
	return names
}

// heardNames needs mu.
func (d *device) heardNames() (names []string) {
	for topic := range d.heard {
		if name, ours := strings.CutPrefix(topic, d.BaseTopic+"/"); ours && name != "bridge/state" {
			names = append(names, strings.TrimSuffix(name, "/availability"))
		}
	}
	return names
}

// everyLight names all that the rooms hold or, without any, the lamps: a plug may feed a freezer. It needs mu.
func (d *device) everyLight() (names []string, err error) {
	for _, room := range d.Rooms {
		names = append(names, room.Value...)
	}
	if names != nil {
		return names, nil
	}
	for name, n := range d.paired.nodes {
		for _, p := range n.parts {
			if p.lamp && !n.disabled {
				names = append(names, target{part: p, owner: name}.String())
			}
		}
	}
	if names == nil {
		return nil, tool.Faultf(tool.InvalidParams, "%s lists no light", d.topic("bridge/devices")).
			WithHint("name one room, or list the switches that feed lights under the backend's rooms")
	}
	return slices.Sorted(slices.Values(names)), nil
}

// split reads DEVICE/ENDPOINT as Zigbee2MQTT does: a name may itself hold a slash. It needs mu.
func (d *device) split(name string) (owner, endpoint string) {
	slash := strings.LastIndex(name, "/")
	if slash < 0 || d.paired.nodes[name] != nil || d.groups.nodes[name] != nil || d.paired.nodes[name[:slash]] == nil {
		return name, ""
	}
	return name[:slash], name[slash+1:]
}

// resolve takes a device's name for its part with no endpoint or, if there is none, for every part. It needs mu.
func (d *device) resolve(name string) ([]target, error) {
	owner, endpoint := d.split(name)
	n, group := d.groups.nodes[owner]
	if !group {
		n = d.paired.nodes[owner]
	}
	if n == nil || !n.described {
		return []target{{d.guess(name), name, group}}, nil
	}
	var all []target
	for _, p := range n.parts {
		t := target{p, owner, n.datapoints}
		if p.endpoint == endpoint {
			return []target{t}, nil
		}
		all = append(all, t)
	}
	if all == nil {
		return nil, tool.Faultf(tool.InvalidParams, "%s has nothing that %s can use", owner, d.service).
			WithHint("check the backend's rooms against Zigbee2MQTT's devices and groups")
	}
	if endpoint != "" {
		return nil, tool.Faultf(tool.InvalidParams, "there is no %s; the device has %v", name, all)
	}
	return all, nil
}

// guess is the part of something that the bridge has not described. It needs mu.
func (d *device) guess(name string) part {
	if d.service == home.Lights {
		return usualLight()
	}
	p, last := usualThermostat(), members(d.heard[d.topic(name)].payload)
	if last.number(usual(currentSetpoint)) != nil && last.number(p.heating) == nil {
		p.heating = usual(currentSetpoint)
	}
	return p
}
