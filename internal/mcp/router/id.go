package router

import "strings"

// An ID names a provider in URLs and allowlists. One that runs on a terminal, or is served as if it did, is "client.ALIAS".
type ID string

const (
	clientPrefix = "client."
	skillPrefix  = "skill."
	tunnelPrefix = "tunnel://session-mcp/"
)

// ClientID is the id of a terminal's provider. The alias may have the prefix already.
func ClientID(alias string) ID { return ID(clientPrefix + ID(alias).Alias()) }

// SkillID is the id of a skill.
func SkillID(name string) ID { return ID(skillPrefix + name) }

// ParseID also takes a terminal's provider as [ID.TunnelAddress] writes it.
func ParseID(text string) ID {
	if alias, ok := strings.CutPrefix(text, tunnelPrefix); ok {
		return ClientID(alias)
	}
	return ID(text)
}

// Alias is the id without "client.".
func (id ID) Alias() string { return strings.TrimPrefix(string(id), clientPrefix) }

// TunnelAddress is how listings and the original COMSTAR's files write a terminal's provider.
func (id ID) TunnelAddress() string { return tunnelPrefix + id.Alias() }

// Reserved reports whether only a terminal's provider or a skill may have the id.
func (id ID) Reserved() bool {
	return strings.HasPrefix(string(id), clientPrefix) || strings.HasPrefix(string(id), skillPrefix)
}
