package tool

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"comstar/internal/build"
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
			return result.forServer(), nil
		})
	}
	overHTTP := server.NewStreamableHTTPServer(mcpServer, server.WithStateLess(true), server.WithDisableLocalhostProtection(true))
	return Handler{overHTTP, mcpServer}
}

// Answer returns the JSON-RPC response to a request.
func (h Handler) Answer(ctx context.Context, request []byte) []byte {
	return marshal(h.mcp.HandleMessage(ctx, request))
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
