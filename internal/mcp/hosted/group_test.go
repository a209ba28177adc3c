//go:build unix

package hosted

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/mcp/router"
	"comstar/internal/platform/budget"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "stand-in" {
		standIn()
		return
	}
	if len(os.Args) > 1 && os.Args[1] == "stateless" {
		statelessStandIn()
		return
	}
	for name, value := range map[string]string{"KEY": "hunter2", refreshToken: "the-hubs", userEmail: "the-hubs"} {
		_ = os.Setenv(name, value)
	}
	goleak.VerifyTestMain(m)
}

type accounts struct{ sync.Map }

func (a *accounts) Users() []string { return nil }

func (a *accounts) Env(user string) (map[string]string, error) {
	if token, ok := a.Load(user); ok {
		return map[string]string{refreshToken: token.(string)}, nil
	}
	return nil, tool.Faultf(tool.Unavailable, "not linked")
}

func (a *accounts) Explain(context.Context, string, string) error {
	return tool.Faultf(tool.Unavailable, "expired")
}

type bench struct {
	*Group
	t        *testing.T
	spec     Spec
	accounts *accounts
	log      logBuffer
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func load(t *testing.T, text string) (Spec, *yamlfile.Report) {
	report := &yamlfile.Report{}
	spec, _ := Load(filepath.Join(rig.Files(t, map[string]string{"p.yaml": text}), "p.yaml"), report)
	return spec, report
}

func start(t *testing.T, text string) *bench {
	t.Helper()
	t.Parallel()
	spec, report := load(t, "id: p\n"+text)
	names, err := router.LoadNames(nil, nil)
	if err = errors.Join(err, report.Err()); err != nil {
		t.Fatal(err)
	}
	b := &bench{t: t, spec: spec, accounts: &accounts{}}
	log := slog.New(slog.NewTextHandler(&b.log, nil))
	b.Group = NewGroup(Options{Data: t.TempDir(), Router: router.New(names, log), Credentials: b.accounts, Log: log})
	t.Cleanup(b.Close)
	b.Apply([]Spec{spec})
	return b
}

func standInCommand() string {
	self, _ := os.Executable()
	return fmt.Sprintf("command: [%q, stand-in]\n", self)
}

// want calls a tool, and requires these words in its first text block.
func (b *bench) want(user, name, words string) string {
	b.t.Helper()
	result, err := b.Router.CallProvider(b.t.Context(), "p", tool.Call{Caller: caller.Caller{User: user}, Tool: name})
	if err != nil || !strings.Contains(result.Parts().Content[0].Text, words) {
		b.t.Fatalf("%s gave %.300s, %v; want %q", name, result, err, words)
	}
	return result.Parts().Content[0].Text
}

func (b *bench) tools() (names string) {
	for _, listing := range b.Router.Tools(caller.Operator()) {
		names += listing.Name + " "
	}
	return names
}

func (b *bench) waitTools(names string) {
	wait.For(b.t, "the tools "+names, func() bool { return b.tools() == names })
}

func (b *bench) waitGone(who string) {
	var pid int
	_, _ = fmt.Sscan(who, &pid)
	wait.For(b.t, "the child to stop", func() bool { return syscall.Kill(pid, 0) != nil })
}

func TestLateAndOversizeAnswersSpareThePipe(t *testing.T) {
	b := start(t, standInCommand())
	first := b.want("resident", "who", "")
	ctx, cancel := context.WithCancel(t.Context())
	result, _ := b.Router.CallProvider(ctx, "p", tool.Call{
		Tool: "hold", Params: json.RawMessage(`{"_meta":{"progressToken":"mine"}}`),
		Notify: func(_ string, params json.RawMessage) {
			if cancel(); textOf(params, "progressToken") != "mine" {
				t.Errorf("progress came as %s", params)
			}
		},
	})
	if result.Fault().Code != tool.Unknown {
		t.Errorf("a call that was cut off gave %s", result)
	}
	wait.For(t, "the cancellation", func() bool { return b.want("tenant", "release", "cancelled") == "cancelled true" })
	b.want("resident", "huge", "larger than 16 MiB")
	b.want("resident", "who", first)
}

func TestToolsAreStoredAndAnIdleChildStops(t *testing.T) {
	b := start(t, standInCommand()+"idle_timeout: 1s")
	b.waitTools("p_last p_who ")
	b.waitGone(b.want("resident", "who", ""))
	b.spec.target.idle = defaultIdle
	b.Apply([]Spec{b.spec})
	b.want("resident", "rename", "done")
	b.waitTools("p_renamed p_who ")
	b.Close()
	b.Apply([]Spec{b.spec})
	if health := b.Health(); b.tools() != "p_renamed p_who " || health[0].State != "idle" {
		t.Errorf("after a restart: %q, %v", b.tools(), health)
	}
	who := b.want("resident", "who", "")
	b.Apply([]Spec{b.spec})
	b.want("resident", "who", who)
	b.Apply(nil)
	b.waitGone(who)
}

func TestADamagedToolListIsReplacedAndANewerOneKept(t *testing.T) {
	b := start(t, standInCommand())
	b.waitTools("p_last p_who ")
	path := filepath.Join(b.Data, "hosted", "p.json")
	for stored, wantKept := range map[string]bool{`{"version":9999}`: true, `{"vers`: false} {
		b.Close()
		if err := os.WriteFile(path, []byte(stored), 0o600); err != nil {
			t.Fatal(err)
		}
		b.Apply([]Spec{b.spec})
		b.waitTools("p_last p_who ")
		b.Close()
		if now, _ := os.ReadFile(path); (string(now) == stored) != wantKept {
			t.Errorf("%s became %.100s", stored, now)
		}
	}
}

func TestACrashIsUnknownAndRestartsBackOff(t *testing.T) {
	b := start(t, standInCommand()+"env_from: [KEY]")
	b.waitTools("p_last p_who ")
	b.want("resident", "crash", "UNKNOWN")
	if health := b.Health()[0]; health.State != "failed" || !strings.HasSuffix(health.LastError, "dying with ***") {
		t.Errorf("health is %v", health)
	}
	if who := b.want("resident", "who", ""); strings.Contains(who, "UNAVAILABLE") {
		t.Errorf("the first restart gave %s", who)
	}
	wait.For(t, "a refusal", func() bool { return strings.Contains(b.want("resident", "crash", ""), "may start again") })
	wait.For(t, "a restart", func() bool { return !strings.Contains(b.want("resident", "who", ""), "UNAVAILABLE") })
}

func TestARunThatIsAbandonedKeepsItsFailure(t *testing.T) {
	b := start(t, "required_env: [NO_SUCH_TOKEN]\ncommand: [never-started]")
	in, r := b.members[0].instance(""), &run{client: &client{scope: newScope(t.Context())}}
	in.current = r
	r.end(io.ErrClosedPipe)
	in.abandon(r)
	if _, failure := in.state(); !errors.Is(failure, io.ErrClosedPipe) {
		t.Errorf("the failure is %v", failure)
	}
}

func TestEachUserHasAChild(t *testing.T) {
	b := start(t, standInCommand()+"requires_tokens: true\nenv_from: [GOOGLE_REFRESH_TOKEN, GOOGLE_USER_EMAIL]")
	b.waitTools("p_last p_who ")
	b.want("resident", "who", "not linked")
	b.accounts.Store("guest", "a-guests")
	b.want("guest", "who", "PERMISSION_DENIED")
	b.accounts.Store("resident", "residents")
	b.accounts.Store("tenant", "bobs")
	in, _ := b.members[0].instanceFor(caller.Caller{User: "tenant"})
	notes, leave := in.audience.join(t.Context(), subscriber{party: partyOf(caller.Caller{User: "tenant"})})
	defer leave()
	resident := b.want("resident", "who", "residents")
	if tenant := b.want("tenant", "who", "bobs"); strings.Fields(resident)[0] == strings.Fields(tenant)[0] || strings.Contains(tenant, "hubs") {
		t.Errorf("resident has %q and tenant %q", resident, tenant)
	}
	if note := <-notes; textOf(note.Params, "data") != "bobs" {
		t.Errorf("tenant heard %s", note.Params)
	}
	b.want("tenant", "fail", "expired")
	b.accounts.Store("resident", "newer")
	b.want("resident", "who", "newer")
	b.waitGone(resident)
}

func TestRemoteServers(t *testing.T) {
	for _, kind := range []string{"sessions", "sessions with 400", "stateless", "only 2026"} {
		t.Run(kind, func(t *testing.T) {
			var calls, handshakes atomic.Int32
			var forget, drop atomic.Bool
			server := mcp.NewServer(&mcp.Implementation{Name: "counter"}, nil)
			server.AddTool(&mcp.Tool{Name: "count", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint("call ", calls.Add(1))}}}, nil
			})
			sessions := strings.HasPrefix(kind, "sessions")
			inner := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: !sessions})
			web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				opening := r.Header.Get("Mcp-Protocol-Version") == ""
				switch {
				case r.Header.Get("Authorization") != "Bearer hunter2" || r.URL.Path != "/hunter2", opening && kind == "only 2026":
					w.WriteHeader(http.StatusBadRequest)
				case opening:
					handshakes.Add(1)
					forget.Store(false)
					inner.ServeHTTP(w, r)
				case forget.Load():
					w.WriteHeader(map[bool]int{true: http.StatusNotFound, false: http.StatusBadRequest}[kind == "sessions"])
				case drop.Load() && r.Method == http.MethodPost:
					inner.ServeHTTP(httptest.NewRecorder(), r)
					http.Error(w, "no gateway for "+r.URL.Path, http.StatusBadGateway)
				default:
					inner.ServeHTTP(w, r)
				}
			}))
			t.Cleanup(func() {
				web.Close()
				for session := range server.Sessions() {
					_ = session.Close()
				}
			})
			b := start(t, "streamable_http: {url: '"+web.URL+"/${KEY}', headers: {Authorization: 'Bearer ${KEY}'}}")
			b.waitTools("p_count ")
			b.want("resident", "count", "call 1")
			forget.Store(sessions)
			b.want("resident", "count", "call 2")
			drop.Store(true)
			if text := b.want("resident", "count", "UNKNOWN"); calls.Load() != 3 || strings.Contains(text, "hunter2") || sessions && handshakes.Load() != 2 {
				t.Errorf("%d calls, %d handshakes, and %s", calls.Load(), handshakes.Load(), text)
			}
		})
	}
}

func TestAMissingVariableIsNoLoadError(t *testing.T) {
	b := start(t, "required_env: [NO_SUCH_TOKEN]\nstreamable_http: {url: '${NO_SUCH_URL}/mcp'}")
	b.want("resident", "any", "NO_SUCH_TOKEN is not set; NO_SUCH_URL is not set")
	if warnings := b.spec.At.Report().Warnings; len(warnings) != 2 {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestTheStdioBlock(t *testing.T) {
	self, _ := os.Executable()
	b := start(t, fmt.Sprintf("stdio: {command: %q, args: [stand-in], env: {GOOGLE_USER_EMAIL: 'is-${KEY}'}}", self))
	b.want("resident", "who", " is-hunter2")
}

func TestMistakesAreReported(t *testing.T) {
	for text, want := range map[string]string{
		"npx_package: a":                            ":2: npx_package must be pinned",
		"npx_package: '@a/b@^1.2.3'":                "pinned",
		"npx_package: a@latest":                     "pinned",
		"npx_package: a@1.2":                        "pinned",
		"comand: [a]":                               "exactly one of",
		"command: [a]\nalias: ../x":                 ":3: alias takes",
		"command: [a]\nenv_from: [A=b]":             "variables' names",
		"command: [a]\ntransport: sse":              "transport takes",
		"streamable_http: {url: 'localhost:1/mcp'}": "url takes",
	} {
		if _, report := load(t, "id: p\n"+text); !strings.Contains(fmt.Sprint(report.Err()), want) {
			t.Errorf("%q gave %v; want %q", text, report.Err(), want)
		}
	}
}

func TestExamplesLoad(t *testing.T) {
	files, _ := filepath.Glob("../../../examples/overlay/mcp_providers/*.yaml")
	for _, file := range files {
		report := &yamlfile.Report{}
		if spec, ok := Load(file, report); !ok || spec.Slow != strings.HasPrefix(spec.ID, "media_") {
			t.Errorf("%s: slow is %v; %v", file, spec.Slow, report.Err())
		}
	}
	if len(files) < 7 {
		t.Errorf("found only %q", files)
	}
}

func TestALongLineKeepsItsIDAndSparesTheNext(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		form := rapid.SampledFrom([]string{`{"jsonrpc": "2.0", "id": 7, "result": %s}`, `{"result":%s,"id":7,"jsonrpc":"2.0"}`, `{"result":%s,"jsonrpc":"2.0","id":7}`}).Draw(t, "form")
		long := fmt.Sprintf(form, `{"id":8,"text":"`+strings.Repeat("x", rapid.IntRange(300, 2000).Draw(t, "size"))+`","id":9}`)
		reader := bufio.NewReaderSize(strings.NewReader(long+"\r\nnext"), rapid.IntRange(16, 900).Draw(t, "buffer"))
		buffer := budget.NewBuffer(t.Context(), 300)
		first, _ := readLine(reader, buffer)
		next, err := readLine(reader, buffer)
		if first.dropped == nil || idAtEdge(first.text) != "7" || string(next.text) != "next" || !errors.Is(err, io.EOF) {
			t.Fatalf("read %q, then %q", first.text, next.text)
		}
	})
}

func FuzzReceive(f *testing.F) {
	f.Add(`{"id":1,"result":{}}`)
	f.Add(`{"id":2,"error":{"code":1}}`)
	f.Add(`{"method":"notifications/progress","params":{"progressToken":"1"}}`)
	f.Fuzz(func(t *testing.T, line string) {
		c := &client{scope: newScope(t.Context()), pending: map[string]*question{}, broadcast: (&audience{}).tell}
		c.stop()
		q, _ := c.open(t.Context(), "ping")
		var message rpc.Message
		_ = json.Unmarshal([]byte(line), &message)
		if c.receive(message, q) != (len(q.answer) == 1) {
			t.Errorf("%q crossed", line)
		}
	})
}
