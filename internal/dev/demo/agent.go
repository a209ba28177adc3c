package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/protocol/tool"
)

// An agent is an ordinary MCP client of the hub.
type agent struct{ *client.Client }

// A call's arguments are JSON.
type call struct {
	Tool, Arguments string
	Fails           tool.Code // how it is meant to fail, if it is
}

func connect(ctx context.Context, url, token string) (agent, error) {
	c, err := client.NewStreamableHttpClient(url, transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + token}))
	if err == nil {
		err = c.Start(ctx)
	}
	if err == nil {
		_, err = c.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{
			ProtocolVersion: mcp.LATEST_PROTOCOL_VERSION, ClientInfo: mcp.Implementation{Name: "comstar-demo", Version: "1"},
		}})
	}
	if err != nil {
		return agent{}, fmt.Errorf("connect to %s: %w", url, err)
	}
	return agent{c}, nil
}

// call returns the text of the tool's answer, which must be the kind that is meant.
func (a agent) call(ctx context.Context, c call) (string, error) {
	result, err := a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: c.Tool, Arguments: json.RawMessage(c.Arguments)}})
	if err != nil {
		return "", fmt.Errorf("call %s: %w", c.Tool, err)
	}
	var text string
	if len(result.Content) > 0 {
		text = mcp.GetTextFromContent(result.Content[0])
	}
	var fault tool.Fault
	if _ = json.Unmarshal([]byte(text), &fault); result.IsError != (c.Fails != "") || fault.Code != c.Fails {
		return "", fmt.Errorf("call %s: %s", c.Tool, text)
	} else if result.IsError {
		return string(fault.Code) + ", operation " + fault.Operation, nil
	}
	return text, nil
}

// tour makes a few calls and prints their answers.
func (a agent) tour(ctx context.Context, out io.Writer) error {
	list, err := a.ListTools(ctx, mcp.ListToolsRequest{})
	if err != nil {
		return fmt.Errorf("list the tools: %w", err)
	}
	fmt.Fprintf(out, "\nThe hub lists %d tools. Calling some over MCP:\n\n", len(list.Tools))
	for _, c := range []call{
		{Tool: "set_display", Arguments: `{"mode":"avatar"}`},
		{Tool: "screen_state", Arguments: `{}`},
		{Tool: "volume_get", Arguments: `{}`},
		{Tool: "play_tone", Arguments: `{"tone":"ack"}`},
		{Tool: "mic_status", Arguments: `{}`},
		{Tool: "skill_lights_control", Arguments: `{"room":"kitchen","action":"on"}`},
		{Tool: "home_lights_get_state", Arguments: `{"room":"kitchen"}`},
		{Tool: "feeder_feed", Arguments: `{"grams":40}`, Fails: tool.Unknown},
		{Tool: "speak", Arguments: `{"text":"The kitchen lights are on."}`},
	} {
		if _, err := a.report(ctx, out, c); err != nil {
			return err
		}
	}
	return nil
}

// report is call, and prints the answer.
func (a agent) report(ctx context.Context, out io.Writer, c call) (string, error) {
	began := time.Now()
	answer, err := a.call(ctx, c)
	if err != nil {
		return "", err
	}
	const column = 54
	request := c.Tool + " " + c.Arguments
	if len(request) > column {
		request += "\n  " + strings.Repeat(" ", column)
	}
	fmt.Fprintf(out, "  %-*s %7.1f ms  %s\n", column, request, time.Since(began).Seconds()*1000, answer)
	return answer, nil
}
