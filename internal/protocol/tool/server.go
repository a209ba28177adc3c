package tool

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"comstar/internal/build"
	"comstar/internal/protocol/rpc"
)

// A Handler is a stateless MCP server, for requests that come by HTTP or as bare messages.
type Handler struct {
	http.Handler
	mcp *server.MCPServer
}

// Handler serves the set to the hub, which has checked access: a call has no Caller.
func (s Set) Handler(name string) Handler {
	mcpServer := server.NewMCPServer(name, build.Version, server.WithToolCapabilities(false))
	for _, t := range s {
		var listed mcp.Tool
		_ = json.Unmarshal(marshal(t.Listing()), &listed)
		mcpServer.AddTool(listed, func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			call := Call{Tool: t.Name, Arguments: request.Params.RawArguments}
			result, err := s.Call(ctx, call)
			if err != nil {
				result = Explain(err, t.Traits).Result()
			}
			if verbatim, ok := ctx.Value(resultKey{}).(*Result); ok {
				*verbatim = result
				return &mcp.CallToolResult{}, nil
			}
			return result.forServer(), nil
		})
	}
	overHTTP := server.NewStreamableHTTPServer(mcpServer, server.WithStateLess(true), server.WithDisableLocalhostProtection(true))
	return Handler{overHTTP, mcpServer}
}

type resultKey struct{}

// Answer returns the JSON-RPC response to a request. mcp-go reads, checks and runs it. A tool's result
// goes into the response as it is, since it is JSON already, and may hold a picture.
func (h Handler) Answer(ctx context.Context, request []byte) []byte {
	var result Result
	message := h.mcp.HandleMessage(context.WithValue(ctx, resultKey{}, &result), request)
	response, ok := message.(mcp.JSONRPCResponse)
	if !ok || result == nil {
		return marshal(message)
	}
	return rpc.Message{ID: marshal(response.ID.Value()), Result: json.RawMessage(result)}.JSON()
}

func (r Result) forServer() *mcp.CallToolResult {
	parts := r.Parts()
	result := &mcp.CallToolResult{IsError: parts.IsError}
	if parts.Structured != nil {
		result.StructuredContent = parts.Structured
	}
	for _, block := range parts.Content {
		if block.Type == "image" {
			result.Content = append(result.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(block.Data), block.MIMEType))
		} else {
			result.Content = append(result.Content, mcp.NewTextContent(block.Text))
		}
	}
	return result
}
