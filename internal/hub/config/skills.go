package config

import (
	"slices"
	"strings"

	"comstar/internal/hub/skill"
	"comstar/internal/mcp/mcpconfig"
)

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
