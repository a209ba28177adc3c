package homeassistant

import (
	"context"
	"slices"
	"strings"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

// inRoom returns a room's available entities, at least one, and the ids of the others.
func (s *server) inRoom(ctx context.Context, room string) (available []entity, offline []string, err error) {
	named, err := s.named(ctx, room)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range named {
		e, err := s.get(ctx, id)
		if err != nil {
			return nil, nil, err
		}
		if e.State == "unavailable" {
			offline = append(offline, id)
		} else {
			available = append(available, e)
		}
	}
	if available == nil {
		return nil, nil, absent(strings.Join(named, ", "), "unavailable")
	}
	return available, offline, nil
}

func (s *server) named(ctx context.Context, room string) ([]string, error) {
	everywhere := s.service == home.Lights && room == home.All
	switch {
	case s.Entity != "":
		return []string{s.Entity}, nil
	case len(s.Rooms) > 0 && everywhere:
		var listed []string
		for _, entry := range s.Rooms {
			listed = append(listed, entry.Value...)
		}
		return slices.Compact(slices.Sorted(slices.Values(listed))), nil
	case len(s.Rooms) > 0:
		entry, err := home.Find("room", room, s.Rooms)
		return entry.Value, err
	case room != "" && !everywhere:
		return s.inArea(ctx, room)
	}
	entities, err := s.all(ctx)
	if err != nil {
		return nil, err
	}
	found := ids(entities)
	if s.service != home.Security {
		found, err = s.primary(ctx, found)
	}
	if err == nil && (len(found) == 0 || (len(found) > 1 && !everywhere)) {
		err = tool.Faultf(tool.InvalidParams, "Home Assistant has %d %s entities", len(found), s.domain).
			WithHint("name a room or, for an alarm, set the backend's entity")
	}
	return found, err
}

// primary leaves out hidden entities and those for configuration, such as a status LED.
func (s *server) primary(ctx context.Context, ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	records, err := s.records(ctx, ids)
	return slices.DeleteFunc(ids, func(id string) bool { return records[id].secondary() }), err
}

func (s *server) inArea(ctx context.Context, room string) ([]string, error) {
	area, err := s.area(ctx, room)
	if err != nil {
		return nil, err
	}
	found, err := s.render(ctx, "{{ area_entities(a) | tojson }}", area)
	if err != nil {
		return nil, err
	}
	found, err = s.primary(ctx, slices.DeleteFunc(found, func(id string) bool { return !s.serves(id) }))
	if err == nil && len(found) == 0 {
		err = home.Empty(tool.Faultf(tool.InvalidParams, "the area %.64q has no %s entity", room, s.domain).
			WithHint("assign one to it in Home Assistant, and do not hide it"))
	}
	return found, err
}

// area returns an id. Names come first, since a renamed area keeps the id of its old name.
func (s *server) area(ctx context.Context, room string) (string, error) {
	both, err := s.render(ctx, "{{ (areas() | list + areas() | map('area_name') | list) | tojson }}", "")
	if err != nil {
		return "", err
	}
	areas, names := both[:len(both)/2], both[len(both)/2:]
	name, unnamed := home.Pick("room", room, names)
	if unnamed == nil && len(areas) == len(names) {
		return areas[slices.Index(names, name)], nil
	}
	if id, err := home.Pick("room", room, areas); err == nil {
		return id, nil
	}
	return room, s.checkAlias(ctx, room, unnamed)
}

// checkAlias returns unknown, unless Home Assistant has some other reading of the name.
func (s *server) checkAlias(ctx context.Context, room string, unknown error) error {
	found, err := s.render(ctx, "{{ area_entities(a) | tojson }}", room)
	if err == nil && len(found) == 0 {
		return unknown
	}
	return err
}

// render passes the area as a variable, so that it is never read as a template.
func (s *server) render(ctx context.Context, template, area string) (list []string, err error) {
	err = s.fetch(ctx, "template", struct {
		Template  string            `json:"template"`
		Variables map[string]string `json:"variables"`
	}{template, map[string]string{"a": area}}, &list)
	return list, err
}
