//go:build linux

package main

import (
	"context"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// servePlain is the mcp-go server that every peer stands in front of.
func servePlain(transport, port string) {
	s := server.NewMCPServer("plain", "1")
	s.AddTool(mcp.NewTool("sleep_status"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultStructuredOnly(struct {
			Sleeping bool `json:"sleeping"`
		}{}), nil
	})
	if transport == "stdio" {
		_ = server.ServeStdio(s) // ends with its proxy
		return
	}
	check(http.ListenAndServe(loopback(port), server.NewStreamableHTTPServer(s, server.WithStateLess(true))))
}

func loopback(port string) string { return "127.0.0.1:" + port }

func plainTarget(port string) target { return target{url: "http://" + loopback(port) + "/mcp"} }

func listen() (_ net.Listener, port string) {
	listener := must(net.Listen("tcp", loopback("0")))
	return listener, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func freePort() string {
	listener, port := listen()
	check(listener.Close())
	return port
}

func awaitPort(t *testing.T, port string) {
	wait.For(t, "port "+port+" to open", func() bool {
		conn, err := net.Dial("tcp", loopback(port))
		return err == nil && conn.Close() == nil
	})
}

// spawn runs a command, and its children, until stop or the end of the row.
func spawn(t *testing.T, cmd *exec.Cmd) (stop func()) {
	var stderr strings.Builder
	cmd.Stderr, cmd.SysProcAttr.Setpgid = &stderr, true
	if cmd.Stdin == nil {
		must(cmd.StdinPipe()) // supergateway leaves when it closes
	}
	check(cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%s wrote: %.2000s", cmd, &stderr)
		}
	})
	t.Cleanup(stop)
	return stop
}

func (b *bench) direct(t *testing.T) (port string) {
	port = freePort()
	spawn(t, rig.Command(t, nil, b.self, "-role", "http", port))
	awaitPort(t, port)
	return port
}

func (b *bench) node(t *testing.T, program string, args ...string) (stop func()) {
	return spawn(t, rig.Command(t, nil, filepath.Join(b.tools, "node_modules", ".bin", program), args...))
}

func (b *bench) mcpProxy(t *testing.T) (port string, stop func()) {
	port = freePort()
	return port, b.node(t, "mcp-proxy", "--host", "127.0.0.1", "--port", port, "--server", "stream", "--", b.self, "-role", "stdio")
}

func (b *bench) supergateway(t *testing.T) (port string) {
	port = freePort()
	b.node(t, "supergateway", "--stdio", strconv.Quote(b.self)+" -role stdio", "--outputTransport", "streamableHttp",
		"--stateful", "--port", port, "--logLevel", "none")
	awaitPort(t, port)
	return port
}
