package hosted

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"comstar/internal/protocol/tool"
)

// usableTools repairs a server's list, and says in one line which tools /mcp leaves out, and why.
func usableTools(list []json.RawMessage) (tools []tool.Listing, leftOut string) {
	tools, skipped := tool.ReadListings(list)
	for _, listing := range tools {
		_, err := listing.Portable()
		skipped = errors.Join(skipped, err)
	}
	if skipped == nil {
		return tools, ""
	}
	reasons := strings.Split(skipped.Error(), "\n")
	return tools, fmt.Sprintf("tools left out: %d; %.1000s", len(reasons), strings.Join(reasons, "; "))
}

// mend repairs the tools of a catalog that an earlier release stored as they came.
func (c *catalog) mend() {
	if c.LeftOut != "" {
		return // that release did not write this
	}
	list := make([]json.RawMessage, len(c.Tools))
	for i, listing := range c.Tools {
		list[i], _ = json.Marshal(listing)
	}
	c.Tools, c.LeftOut = usableTools(list)
}
