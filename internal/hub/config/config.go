// Package config reads agent.yaml and all that it refers to.
package config

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"comstar/internal/hub/fetch"
	"comstar/internal/hub/media"
	"comstar/internal/hub/picture"
	"comstar/internal/hub/routine"
	"comstar/internal/hub/skill"
	"comstar/internal/hub/vision"
	"comstar/internal/mcp/mcpconfig"
	"comstar/internal/mcp/router"
	"comstar/internal/platform/doctor"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/health"
	"comstar/internal/service"
)

// Hub is agent.yaml.
type Hub struct {
	At yamlfile.At
	mcpconfig.Providers
	Vision vision.Config `yaml:"vision"`
	Voice  Voice         `yaml:"voice"`
	Media  media.Config  `yaml:"media"`
	MQTT   MQTT          `yaml:"mqtt"`
	Fetch  fetch.Config  `yaml:"fetch"`
	Slow   []string      `yaml:"slow"`

	Slideshow      picture.Config                    `yaml:"slideshow"`
	RoutineSection yamlfile.Entries[routine.Routine] `yaml:"routines"`

	Agents     []Agent
	Routines   []*routine.Routine
	Skills     []*skill.Skill
	Files      []string // all that it was read from
	Warnings   []string
	ErrorCount int
}

// Load reads agent.yaml, or returns the defaults if file is empty. Its error lists every mistake.
func Load(file string) (*Hub, error) {
	c := &Hub{Slow: []string{"media_*", "*arxiv*", "*web_search*"}}
	var report yamlfile.Report
	if file != "" && report.Load(file, c) {
		c.Resolve(c.At)
		c.Vision.Check()
		c.checkSlow()
		c.loadAgents()
		c.loadSkills()
		c.checkVoice()
		c.loadRoutines()
		c.checkMQTT()
		c.Fetch.Check()
		c.Slideshow.Check(c.At)
		c.Media.Check()
	}
	c.Warnings, c.ErrorCount = report.Warnings, len(report.Errors)
	builtin := func(path string) bool { return service.Builtin(path) != nil }
	c.Files = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(report.Files))), builtin)
	return c, report.Err()
}

func (c *Hub) checkSlow() {
	for i, pattern := range c.Slow {
		c.Slow[i] = strings.ToLower(strings.TrimSpace(pattern))
		if _, err := path.Match(c.Slow[i], ""); err != nil {
			c.At.Errorf("slow", "%q is not a pattern; use names with * for any text, such as media_*", pattern)
		}
	}
}

// Policy is what the router needs of the configuration.
func (c *Hub) Policy() router.Policy {
	policy := router.Policy{Agents: map[string]router.Agent{}, Slow: c.Slow}
	for _, agent := range c.Agents {
		allowed := router.Agent{Providers: agent.Providers, Conversational: strings.EqualFold(strings.TrimSpace(agent.Profile), "voice")}
		policy.Agents[agentKey(agent.ID)], policy.Agents[string(router.ClientID(agentKey(agent.ID)))] = allowed, allowed
	}
	return policy
}

// Summary names what was loaded.
func (c *Hub) Summary() string {
	var providers, agents []string
	for _, spec := range c.Hosted {
		providers = append(providers, spec.ProviderID())
	}
	for _, entry := range c.MCP.Services {
		providers = append(providers, entry.Definition.Name)
	}
	for _, s := range c.Skills {
		providers = append(providers, string(router.SkillID(s.Name)))
	}
	for _, agent := range c.Agents {
		agents = append(agents, agent.ID)
	}
	if c.At.Has("vision") {
		providers = append(providers, vision.ID)
	}
	summary := fmt.Sprintf("providers %v, agents %v", providers, agents)
	if len(c.Routines) > 0 {
		summary += fmt.Sprintf(", routines %v", c.Routines)
	}
	if c.MQTT.URL != "" {
		summary += fmt.Sprintf(", discovery under %s on %s", c.MQTT.DiscoveryPrefix, c.MQTT.URL)
	}
	return summary
}

// Check reads the file again, and warns if it no longer names what c has.
func (c *Hub) Check(file string) health.Check {
	return health.Check{Part: "config", Run: func(context.Context) []health.Finding {
		now, err := Load(file)
		found := doctor.Config(file, now.Warnings, err)
		if err == nil && now.Summary() != c.Summary() {
			found = append(found, health.Warn("config", "the file has changed; the hub still has "+c.Summary(), "run `comstar reload`"))
		}
		return found
	}}
}

func (c *Hub) loadSkills() {
	for _, file := range mcpconfig.YAMLFiles(c.At, c.At.Path("skills")) {
		s := skill.Load(file, c.MCP.Services, c.At.Report())
		if s == nil {
			continue
		}
		if i := slices.IndexFunc(c.Skills, func(other *skill.Skill) bool { return strings.EqualFold(other.Name, s.Name) }); i >= 0 {
			s.At.Errorf("", "%s has the same name; rename one", c.Skills[i].At.File)
		}
		c.Skills = append(c.Skills, s)
	}
}
