package fleet

import (
	"slices"

	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// maxArguments is room for a card's image in base64, the largest thing that a terminal's tool takes.
const maxArguments = 2 << 20

// checkArguments refuses what the terminal would, since the terminal decodes a request whole before it looks.
// It leaves in the call only what it has checked.
func checkArguments(call *tool.Call) *tool.Fault {
	specs := terminal.Specs()
	i := slices.IndexFunc(specs, func(spec tool.Spec) bool { return spec.Name == call.Tool })
	if i < 0 {
		return nil
	}
	if _, err := specs[i].Input.Check(call.Arguments); err != nil {
		return tool.Faultf(tool.InvalidParams, "%s", err)
	}
	call.Arguments = rpc.Object(rpc.Members(call.Arguments)) // drops the first of two members with one name
	if len(call.Arguments) > maxArguments {
		return tool.Faultf(tool.InvalidParams, "the arguments are over 2 MiB")
	}
	return nil
}
