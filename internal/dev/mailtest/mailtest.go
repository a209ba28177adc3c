// Package mailtest is a stand-in for a hosted mail server, on the official Go SDK.
// Sending a mail posts it to a device that the test runs, which counts.
package mailtest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	role           = "mail-server"
	requestTimeout = -32001
)

// Bounce, in the device's answer, makes the result an error.
const Bounce = "bounce"

// PIDHeader tells the device which process sent a mail.
const PIDHeader = "Sender-Pid"

// ServeIfAsked turns this test program into the stdio server, if it was started by a [Provider] file. Call it first in TestMain.
func ServeIfAsked() {
	if len(os.Args) == 3 && os.Args[1] == role {
		_ = NewServer(os.Args[2]).Run(context.Background(), &mcp.StdioTransport{})
		os.Exit(0)
	}
}

// Provider is the provider file of a child with the id mail.
func Provider(t testing.TB, device string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("id: mail\ncommand: [%q, %s, %q]\n", self, role, device)
}

// NewServer has four tools that do the same: send_mail, send_typed with an output schema,
// charge with an idempotency_key of its own, and the read-only peek.
func NewServer(device string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "mail", Version: "1"}, nil)
	object := map[string]any{"type": "object"}
	keyed := map[string]any{"type": "object", "properties": map[string]any{"idempotency_key": map[string]any{"type": "string"}}}
	for _, tool := range []*mcp.Tool{
		{Name: "send_mail", InputSchema: object},
		{Name: "send_typed", InputSchema: object, OutputSchema: object},
		{Name: "charge", InputSchema: keyed},
		{Name: "peek", InputSchema: object, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
	} {
		server.AddTool(tool, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			receipt, err := post(device, request.Params.Arguments)
			if err != nil {
				return nil, &jsonrpc.Error{Code: requestTimeout, Message: "the mail may or may not have gone"}
			}
			return &mcp.CallToolResult{IsError: bytes.Contains(receipt, []byte(Bounce)), Content: []mcp.Content{&mcp.TextContent{Text: string(receipt)}}, StructuredContent: json.RawMessage(receipt)}, nil
		})
	}
	return server
}

func post(device string, mail []byte) ([]byte, error) {
	request, err := http.NewRequest(http.MethodPost, device, bytes.NewReader(mail))
	if err != nil {
		return nil, err
	}
	request.Header.Set(PIDHeader, strconv.Itoa(os.Getpid()))
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
