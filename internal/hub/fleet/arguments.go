package fleet

import (
	"sync"

	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// maxArguments is room for a card's image in base64, the largest thing that a terminal's tool takes.
const maxArguments = 2 << 20

// inputs are the fields of each of the terminal's tools, which take far longer to derive than a call takes.
var inputs = sync.OnceValue(func() map[string]tool.Fields {
	byTool := map[string]tool.Fields{}
	for _, spec := range terminal.Specs() {
		byTool[spec.Name] = spec.Input
	}
	return byTool
})

// checkArguments refuses what the terminal would, since the terminal decodes a request whole before it looks.
// It leaves in the call only what it has checked.
func checkArguments(call *tool.Call) *tool.Fault {
	input, known := inputs()[call.Tool]
	if !known {
		return nil
	}
	if _, err := input.Check(call.Arguments); err != nil {
		return tool.Faultf(tool.InvalidParams, "%s", err)
	}
	call.Arguments = rpc.Object(rpc.Members(call.Arguments)) // drops the first of two members with one name
	if len(call.Arguments) > maxArguments {
		return tool.Faultf(tool.InvalidParams, "the arguments are over 2 MiB")
	}
	return nil
}
