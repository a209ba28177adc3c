package ctl

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/service/driver/home"
	"comstar/internal/service/driver/homeassistant"
)

const (
	haTokenVariable = "HA_TOKEN"
	haBackendType   = "home_assistant"
	surveyLimit     = 30 * time.Second
	alarmDomain     = "alarm_control_panel"
)

type haBackend struct {
	yamlfile.Lenient `yaml:"-"`
	Type             string `yaml:"type"`
	URL              string `yaml:"url"`
	TokenEnv         string `yaml:"token_env"`
	Entity           string `yaml:"entity,omitempty"`
}

type haService struct {
	Builtin string    `yaml:"builtin"`
	Guests  bool      `yaml:"guest_allowed,omitempty"`
	Backend haBackend `yaml:"backend"`
}

// AddHomeAssistant adds the built-ins that a Home Assistant has entities for. Run again, it takes a new token.
// The alarm is added only if its entity is named, since every resident's token could then disarm it.
// With guests, they may use the lights and thermostats that it adds.
func (h Hub) AddHomeAssistant(address, alarm string, guests bool) error {
	url, err := homeassistant.Address(address)
	if err != nil {
		return err
	}
	edit, err := h.editConfig()
	if err != nil {
		return err
	}
	if err := edit.checkTokenIsFree(url); err != nil {
		return err
	}
	token, err := newAsker(h.Env).secret(haTokenVariable, "a long-lived access token of an administrator, from "+url+"/profile/security")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(h.Ctx, surveyLimit)
	defer cancel()
	survey, err := homeassistant.Explore(ctx, url, token)
	if err != nil {
		return fmt.Errorf("nothing was added: %w", err)
	}
	news, err := edit.addHomeServices(survey, strings.ToLower(strings.TrimSpace(alarm)), guests)
	if err != nil {
		return err
	}
	edit.secrets = map[string]string{haTokenVariable: token}
	if err := edit.apply(); err != nil {
		return errors.Join(err, edit.undo())
	}
	h.Hintf("The hub has stored the token, and reloaded %s.", edit.path)
	h.compareAreas(survey.Areas)
	_, err = fmt.Fprintln(h.Out, strings.Join(news, "\n"))
	return err
}

// checkTokenIsFree keeps a new token from being sent anywhere else.
func (e *configEdit) checkTokenIsFree(url string) error {
	for _, spec := range e.loaded.Hosted {
		if text, _ := yamlfile.Read(spec.At.File); regexp.MustCompile(`\b` + haTokenVariable + `\b`).Match(text) {
			return hint.Add(fmt.Errorf("the hosted server %s would get the token too, as %s", spec.ID, haTokenVariable),
				"give it a variable of another name in %s first", spec.At.File)
		}
	}
	for _, entry := range e.loaded.MCP.Services {
		var backend haBackend
		if !entry.Backend.Given() || !entry.Backend.Decode(&backend) || backend.TokenEnv != haTokenVariable {
			continue
		}
		if other, _ := homeassistant.Address(backend.URL); other != url {
			return hint.Add(fmt.Errorf("%s already uses %s, for another address", entry.Definition.Name, haTokenVariable),
				"change its url at %s:%d first", entry.At.File, entry.At.Line)
		}
	}
	return nil
}

func (e *configEdit) addHomeServices(survey homeassistant.Survey, alarm string, guests bool) (news []string, _ error) {
	alarms := survey.Entities[alarmDomain]
	if alarm != "" && !slices.Contains(alarms, alarm) {
		return nil, fmt.Errorf("nothing was added: Home Assistant has no alarm %.80q; it has %.300q", alarm, alarms)
	}
	var added []haService
	for _, kind := range []struct{ service, domain, entity string }{
		{home.Lights, "light", ""}, {home.Thermostats, "climate", ""}, {home.Sensors, "sensor", ""}, {home.Security, alarmDomain, alarm},
	} {
		count := len(survey.Entities[kind.domain])
		forGuests := guests && (kind.service == home.Lights || kind.service == home.Thermostats)
		switch {
		case e.loaded.Has(kind.service) && forGuests:
			news = append(news, kind.service+": already in the configuration, and left as it is; for guests, its entry needs `guest_allowed: true`")
		case e.loaded.Has(kind.service):
			news = append(news, kind.service+": already in the configuration, and left as it is")
		case count == 0:
			news = append(news, fmt.Sprintf("%s: not added, as there is no %s entity", kind.service, kind.domain))
		case kind.service == home.Security && alarm == "":
			news = append(news, fmt.Sprintf("%s: not added; to let agents arm and disarm it, run this again with --alarm %s",
				kind.service, cli.Printable(alarms[0])))
		default:
			backend := haBackend{Type: haBackendType, URL: survey.URL, TokenEnv: haTokenVariable, Entity: kind.entity}
			added = append(added, haService{kind.service, forGuests, backend})
			news = append(news, fmt.Sprintf("%s: added; %s entities: %d", kind.service, kind.domain, count))
		}
	}
	for _, service := range slices.Backward(added) {
		if err := e.prepend("services", service); err != nil {
			return nil, err
		}
	}
	return news, nil
}

// compareAreas names the rooms in which "the lights" would mean nothing.
func (h Hub) compareAreas(areas []string) {
	terminals, _ := operator.Terminals.Send(h.Ctx, h.Data, operator.None{})
	plain := strings.NewReplacer(" ", "", "_", "", "-", "")
	for _, t := range terminals {
		if !slices.ContainsFunc(areas, func(area string) bool { return strings.EqualFold(plain.Replace(area), plain.Replace(t.Room)) }) {
			h.Hintf("warning: no area is named like the room %s; Home Assistant has %.300q", cli.Printable(t.Room), areas)
		}
	}
}
