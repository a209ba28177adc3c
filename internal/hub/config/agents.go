package config

import (
	"path/filepath"
	"slices"
	"strings"

	"comstar/internal/mcp/hosted"
	"comstar/internal/mcp/mcpconfig"
	"comstar/internal/mcp/router"
	"comstar/internal/platform/yamlfile"
)

// An Agent is one of agent_providers/*.yaml.
type Agent struct {
	yamlfile.Lenient
	At        yamlfile.At
	ID        string   `yaml:"id"`
	Providers []string `yaml:"mcp_providers"`
	Profile   string   `yaml:"harness_profile"`
	Prompt    string   `yaml:"system_prompt"`
	Model     string   `yaml:"model"`
}

// agentKey lets an agent be named with or without "client.".
func agentKey(id string) string { return router.ID(strings.ToLower(id)).Alias() }

// providerKey is the id that an allowlist's entry means, which may be a terminal's provider by its address.
func providerKey(entry string) string {
	return string(router.ParseID(strings.ToLower(strings.TrimSpace(entry))))
}

// Agent finds an agent by its id.
func (c *Hub) Agent(id string) (Agent, bool) {
	if i := slices.IndexFunc(c.Agents, func(a Agent) bool { return agentKey(a.ID) == agentKey(id) }); i >= 0 {
		return c.Agents[i], true
	}
	return Agent{}, false
}

func (c *Hub) loadAgents() {
	if c.Overlay == "" {
		return
	}
	for _, file := range mcpconfig.YAMLFiles(c.At, filepath.Join(c.Overlay, "agent_providers")) {
		var agent Agent
		if !c.At.Report().Load(file, &agent) {
			continue
		}
		agent.ID = strings.TrimSpace(agent.ID)
		if agent.ID == "" {
			agent.At.Errorf("id", "an agent needs an id")
		} else if other, taken := c.Agent(agent.ID); taken {
			agent.At.Errorf("id", "the agent id %s is already taken, by %s; choose another", agent.ID, other.At.File)
		}
		if profile := strings.ToLower(strings.TrimSpace(agent.Profile)); profile != "" && profile != "voice" {
			agent.At.Warnf("harness_profile", "only the profile voice makes an agent conversational, so %q has no effect", agent.Profile)
		}
		if !agent.At.Has("mcp_providers") {
			agent.At.Warnf("", "with no mcp_providers list, this agent's tokens reach nothing")
		}
		for i, id := range agent.Providers {
			agent.Providers[i] = providerKey(id)
			if !c.provides(agent.Providers[i]) {
				agent.At.Warnf("mcp_providers", "the hub has no provider %q, so this entry counts only if a terminal runs one; "+
					"the nearest is %s",
					id, yamlfile.Nearest(id, c.IDs()))
			}
		}
		c.Agents = append(c.Agents, agent)
	}
}

func (c *Hub) provides(id string) bool {
	return c.Has(id) || slices.ContainsFunc(c.Hosted, func(spec hosted.Spec) bool {
		return slices.ContainsFunc(spec.Aliases(), func(alias string) bool { return strings.EqualFold(alias, id) })
	})
}
