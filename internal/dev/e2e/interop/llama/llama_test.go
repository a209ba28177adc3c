//go:build interop

package llama

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"comstar/internal/dev/chattest"
	"comstar/internal/dev/chattest/contract"
	"comstar/internal/dev/must"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestLlamaCpp(t *testing.T) {
	const version, context = "9222", 6144
	peer.Meet(t, "llama.cpp's server", version+", with "+modelName)
	program := filepath.Join(peer.Conda(t, "llama.cpp="+version+"=cpu_mkl_h261e0c4_0"), "bin", "llama-server")
	whole, quick := models(t)
	if !rig.Isolated(t) {
		return
	}
	start := func(port, weights string) contract.Peer {
		proxy, _ := serve(t, port, "/health", rig.Command(t, nil, program, "--port", port, "--model", weights,
			"--chat-template-file", testdata(t, "tools.jinja"), "--ctx-size", fmt.Sprint(context),
			"--parallel", "1", "--threads", "1", "--predict", "12", "--top-k", "1"))
		return contract.Peer{Handler: proxy, Context: context}
	}
	contract.Protocol(t, start("8080", quick))
	contract.Answer(t, start("8081", whole))
}

func TestOllama(t *testing.T) {
	const version, context = "0.24.0", 4096 // which it chooses itself, with no graphics card
	peer.Meet(t, "Ollama", version+", with "+modelName)
	program := filepath.Join(peer.Conda(t, "ollama="+version+"=cpu_hacd46da_0"), "bin", "ollama")
	whole, quick := models(t)
	if !rig.Isolated(t) {
		return
	}
	start := func(port, weights string) contract.Peer {
		env := []string{"OLLAMA_DEBUG=1", "OLLAMA_HOST=127.0.0.1:" + port}
		proxy, log := serve(t, port, "/", rig.Command(t, env, program, "serve"))
		dir := rig.Files(t, map[string]string{"Modelfile": fmt.Sprintf("FROM %q\n%s", weights, read(t, testdata(t, "Modelfile")))})
		create := rig.Command(t, env, program, "create", chattest.Model, "-f", filepath.Join(dir, "Modelfile"))
		if out, err := create.CombinedOutput(); err != nil {
			t.Fatalf("import the model: %v\n%s", err, out)
		}
		dropped := func() int { return strings.Count(read(t, log), "truncating input") }
		return contract.Peer{Handler: proxy, Context: context, Dropped: dropped}
	}
	contract.Protocol(t, start("11434", quick))
	contract.Answer(t, start("11435", whole))
}

// serve runs a server until the test ends. Once its route ready answers, it returns a proxy for it, and the path of its log.
func serve(t *testing.T, port, ready string, server *exec.Cmd) (http.Handler, string) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must.Succeed(t, err)
	server.Stdout, server.Stderr = log, log
	server.SysProcAttr.Setpgid = true // Ollama runs the model in a child
	must.Succeed(t, server.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
		_ = log.Close()
		if text := read(t, log.Name()); t.Failed() {
			t.Logf("the server's log ends:\n%s", text[max(0, len(text)-4000):])
		}
	})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + port})
	proxy.Transport = &http.Transport{DisableKeepAlives: true} // a connection may not outlive its bubble
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	wait.For(t, "the server to start", func() bool {
		answer := httptest.NewRecorder()
		proxy.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://127.0.0.1"+ready, http.NoBody))
		return answer.Code == http.StatusOK
	})
	return proxy, log.Name()
}
