package hosted

import (
	"encoding/json"
	"slices"
	"time"

	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// An adapter fits one particular server to comstar. Any of its functions may be nil.
type adapter struct {
	// prepare runs before each start. The folder is the child's own, and goes when it stops.
	prepare func(folder string, account map[string]string) (env []string, err error)
	// listing changes what clients are told of a tool.
	listing func(tool.Listing) tool.Listing
	// arguments changes a call's arguments in place, or refuses them.
	arguments func(call *adaptedCall) error
	// failure may put a fault in the place of a tool's error text.
	failure func(text string) *tool.Fault
}

// adapters are the values of a provider file's adapter key.
var adapters = map[string]adapter{
	"workspace-mcp": {
		prepare: prepareWorkspaceMCP, listing: hideMailbox, arguments: workspaceMCPArguments, failure: workspaceMCPFailure,
	},
	"mcp-server-google-workspace": {listing: announceFewerMails, arguments: npmWorkspaceArguments},
}

// An adaptedCall is a call on its way to the server.
type adaptedCall struct {
	tool.Listing // as the server gave it; it has only a name if the server has not listed the tool

	user    string
	account map[string]string
	args    map[string]json.RawMessage
	zone    *time.Location
}

func (s Spec) checkAdapter() {
	_, known := adapters[s.Adapter]
	switch {
	case s.Adapter == "":
	case !known:
		s.At.Errorf("adapter", "adapter takes workspace-mcp or mcp-server-google-workspace, not %.40q", s.Adapter)
	case !s.RequiresTokens:
		s.At.Errorf("adapter", "the adapter %s needs requires_tokens: true", s.Adapter)
	}
}

func (t *target) adaptListings(listings []tool.Listing) []tool.Listing {
	adapt := adapters[t.adapter].listing
	if adapt == nil {
		return listings
	}
	adapted := make([]tool.Listing, len(listings))
	for i, listing := range listings {
		adapted[i] = adapt(listing)
	}
	return adapted
}

func (p *provider) adaptArguments(call tool.Call, account map[string]string) (json.RawMessage, error) {
	adapt := adapters[p.target.adapter].arguments
	if adapt == nil {
		return call.Arguments, nil
	}
	adapted := adaptedCall{user: call.Caller.User, account: account, args: rpc.Members(call.Arguments), zone: time.Local}
	adapted.Name = call.Tool
	offered, _ := p.currentCatalog()
	i := slices.IndexFunc(offered.Tools, func(listing tool.Listing) bool { return listing.Name == call.Tool })
	if i >= 0 {
		adapted.Listing = offered.Tools[i]
	}
	if err := adapt(&adapted); err != nil {
		return nil, err
	}
	return rpc.Object(adapted.args), nil
}

// adaptFailure returns a failed call's result, in plainer words if the adapter has them.
func (t *target) adaptFailure(result tool.Result) tool.Result {
	adapt := adapters[t.adapter].failure
	content := result.Parts().Content
	if adapt == nil || len(content) == 0 {
		return result
	}
	if fault := adapt(content[0].Text); fault != nil {
		return fault.Result()
	}
	return result
}

// text is empty unless the argument is a string.
func (c *adaptedCall) text(name string) (text string) {
	_ = json.Unmarshal(c.args[name], &text)
	return text
}

func (c *adaptedCall) set(name string, value any) { c.args[name], _ = json.Marshal(value) }

// addZone makes a date, or a time with no offset, mean the hub's local time. Both Workspace servers would take it as UTC.
func (c *adaptedCall) addZone(name string) {
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		moment, err := time.ParseInLocation(layout, c.text(name), c.zone)
		if err == nil {
			c.set(name, moment.Format(time.RFC3339))
			return
		}
	}
}

// withProperty replaces the schema of one of a tool's arguments. With nil, it removes the argument.
func withProperty(listing tool.Listing, name string, property any) tool.Listing {
	whole, _ := listing.MarshalJSON()
	schema := rpc.Members(whole)["inputSchema"]
	schema = rpc.With(schema, "properties", rpc.With(rpc.Members(schema)["properties"], name, property))
	var required []string
	_ = json.Unmarshal(rpc.Members(schema)["required"], &required)
	if property == nil && slices.Contains(required, name) {
		schema = rpc.With(schema, "required", slices.DeleteFunc(required, func(other string) bool { return other == name }))
	}
	var changed tool.Listing
	if json.Unmarshal(rpc.With(whole, "inputSchema", schema), &changed) != nil {
		return listing
	}
	return changed
}
