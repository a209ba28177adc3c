package homeassistant

import (
	"context"
	"net/http"
	"strings"

	"comstar/internal/platform/endpoint"
	"comstar/internal/platform/hint"
)

// A Survey is what a Home Assistant has.
type Survey struct {
	URL      string              // as a configuration should give it
	Areas    []string            // their names
	Entities map[string][]string // ids, by domain
}

// Address returns the root of a Home Assistant from the address of any of its pages.
func Address(typed string) (string, error) {
	if typed = strings.TrimSpace(typed); !strings.Contains(typed, "://") {
		typed = "http://" + typed
	}
	u := endpoint.HTTP(typed)
	if u == nil || u.User != nil {
		return "", hint.New("that is not an address of Home Assistant", "give one like http://homeassistant.local:8123, with no password in it")
	}
	return u.Scheme + "://" + u.Host, nil
}

// Explore tries a token as the driver would use it, and changes nothing.
func Explore(ctx context.Context, url, token string) (Survey, error) {
	s := &server{config: config{URL: url, token: token}, transport: &http.Transport{}}
	defer s.Close()
	survey := Survey{URL: url, Entities: map[string][]string{}}
	var states []struct {
		ID string `json:"entity_id"`
	}
	if err := s.fetch(ctx, "states", nil, &states); err != nil {
		return survey, err
	}
	for _, state := range states {
		domain, _, _ := strings.Cut(state.ID, ".")
		survey.Entities[domain] = append(survey.Entities[domain], state.ID)
	}
	names := map[string]string{"template": "{{ areas() | map('area_name') | list | to_json }}"}
	err := s.fetch(ctx, "template", names, &survey.Areas)
	return survey, err
}
