//go:build unix

package hosted

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"

	"comstar/internal/protocol/rpc"
)

// standIn is a stdio server that misbehaves on request. This test binary runs it.
func standIn() {
	fmt.Println("a banner that is not JSON")
	reply := func(id json.RawMessage, result string) {
		fmt.Printf(`{"result":%s,"jsonrpc":"2.0","id":%s}`+"\n", result, id)
	}
	say := func(id json.RawMessage, text string) {
		reply(id, `{"content":[{"type":"text","text":"`+text+`"}]}`)
	}
	var held json.RawMessage
	cancelled, last := "", "last"
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		r, _ := rpc.Parse(lines.Bytes())
		switch r.Method + r.Name {
		case "initialize":
			reply(r.ID, `{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"logging":{}}}`)
		case "tools/list":
			if textOf(r.Params, "cursor") == "" {
				reply(r.ID, `{"tools":[{"name":"who","inputSchema":{"type":"object"}},{"name":"bad"}],"nextCursor":"2"}`)
			} else {
				reply(r.ID, `{"tools":[{"name":"`+last+`","inputSchema":{"type":"object"}}]}`)
			}
		case "notifications/cancelled":
			cancelled = string(rpc.Members(r.Params)["requestId"])
		case "tools/callwho":
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":%q}}`+"\n", os.Getenv(refreshToken))
			say(r.ID, fmt.Sprint(os.Getpid(), " ", os.Getenv(refreshToken), os.Getenv(userEmail)))
		case "tools/callhold":
			held = r.ID
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s}}`+"\n", r.ID)
		case "tools/callrelease":
			say(held, "late")
			say(r.ID, fmt.Sprint("cancelled ", cancelled == string(held)))
		case "tools/callhuge":
			say(r.ID, strings.Repeat("x", rpc.MaxResult))
		case "tools/callrename":
			last = "renamed"
			fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
			say(r.ID, "done")
		case "tools/callfail", "tools/calllast":
			reply(r.ID, `{"isError":true,"content":[{"type":"text","text":"Error: invalid_grant"}]}`)
		case "tools/callblab", "tools/callblab and crash":
			fmt.Fprintln(os.Stderr, string(r.Arguments))
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":%s}}`+"\n", r.Arguments)
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/prompts/list_changed","params":{"_meta":%s}}`+"\n", r.Arguments)
			if r.Name != "blab" {
				os.Exit(3)
			}
			say(r.ID, "done")
		case "tools/callblock": // until the FIFO is written to; it reads nothing meanwhile
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s}}`+"\n", r.ID)
			_, _ = os.ReadFile("fifo")
			say(r.ID, "unblocked")
		case "tools/calldeafen":
			_ = syscall.Close(0)
			say(r.ID, fmt.Sprint(os.Getpid()))
			_, _ = os.ReadFile("fifo")
		case "resources/subscribe":
			reply(r.ID, "{}")
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"uri":"%s/%s"}}`+"\n", textOf(r.Params, "uri"), os.Getenv("EDITION"))
		case "tools/callcrash":
			fmt.Fprintln(os.Stderr, "dying with", os.Getenv("KEY"))
			os.Exit(3)
		}
	}
}
