package hosted

import (
	"path"
	"slices"
	"strings"

	"comstar/internal/protocol/tool"
)

// patterns match tool names as path.Match does, in any letter case.
type patterns []string

func (ps patterns) match(name string) bool {
	return slices.ContainsFunc(ps, func(pattern string) bool {
		matched, _ := path.Match(foldName(pattern), foldName(name)) // Load has refused a bad pattern
		return matched
	})
}

// foldName also hides each slash, at which path.Match would stop a *.
func foldName(name string) string {
	return strings.ReplaceAll(strings.ToLower(name), "/", "\x00")
}

func (s Spec) checkPatterns(key string, list []string) {
	for _, pattern := range list {
		_, err := path.Match(foldName(pattern), "")
		if err != nil || pattern == "" {
			s.At.Errorf(key, "%s takes tool names or patterns, such as [search, \"get_*\"], not %.80q", key, pattern)
		}
	}
}

// traitPatterns are what a provider file says of its tools, over what they say of themselves.
type traitPatterns struct{ readOnly, idempotent patterns }

func (t traitPatterns) equal(other traitPatterns) bool {
	return slices.Equal(t.readOnly, other.readOnly) && slices.Equal(t.idempotent, other.idempotent)
}

// apply returns a marked copy of the listings.
func (t traitPatterns) apply(listings []tool.Listing) []tool.Listing {
	marked := slices.Clone(listings)
	for i, listing := range marked {
		if t.readOnly.match(listing.Name) {
			listing = listing.AsReadOnly()
		}
		if t.idempotent.match(listing.Name) {
			listing = listing.AsIdempotent()
		}
		marked[i] = listing
	}
	return marked
}
