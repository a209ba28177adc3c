package docs

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/dev/rig"
	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/tool"
)

var (
	// forTheSystem would change the machine, so it is not run.
	forTheSystem = regexp.MustCompile(`^(sudo (apt|adduser|systemctl)|export) `)
	// onlyParsed needs a browser, a second build, a network or a sound card. Other tests run these.
	onlyParsed = regexp.MustCompile(`^(comstar (voice setup|google link|add|update|approve|room (set|mic-level)|card \S+ --system)|comstar-bridge (doctor|devices))\b`)
)

// A home is what the manual's commands assume: a hub with the feeder and vision, and a terminal in the kitchen.
type home struct {
	t       *testing.T
	dir     string
	hub     *rig.Hub
	kitchen *rig.Terminal
	token   string
}

func newHome(t *testing.T) *home {
	feeder := httptest.NewTLSServer(nil) // for its certificate
	feeder.Close()
	certificate := feeder.TLS.Certificates[0]
	key, _ := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	feeder = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if order, _ := io.ReadAll(r.Body); strings.Contains(string(order), "13") {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, "{}")
	}))
	t.Cleanup(feeder.Close)
	faces := recognizertest.New(t, recognizertest.CodeProject)
	faces.See(recognizer.Face{UserID: recognizer.Stranger})
	photo := string(cameratest.Picture(1))
	h := &home{t: t, dir: rig.Files(t, map[string]string{
		"agent.yaml": fmt.Sprintf("mcp: {services: [{path: feeder.yaml, backend: {type: http, url: %q}}]}\nvision: {url: %q, cameras: {kitchen: %q}}",
			feeder.URL, faces.URL, cameratest.Snapshot(t).URL),
		"feeder.yaml": filesBeside(t)["services/feeder.yaml"],
		"hub.crt":     string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
		"hub.key":     string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		"front.jpg":   photo, "left.jpg": photo, "right.png": photo,
	})}
	h.hub = rig.StartHub(t, rig.Flags("--config", filepath.Join(h.dir, "agent.yaml")))
	h.kitchen, h.token = h.hub.AddTerminal("kitchen"), h.hub.Token("resident")
	return h
}

// flags returns a line's flags, with its files and port made this home's.
func (h *home) flags(line string) rig.Option {
	words := strings.Fields(strings.Replace(line, ":8770", "127.0.0.1:0", 1))[2:]
	for i, word := range words {
		if regexp.MustCompile(`\.(yaml|crt|key)$`).MatchString(word) {
			words[i] = filepath.Join(h.dir, word)
		}
	}
	return rig.Flags(words...)
}

// run types a line into a shell, after filling in what the reader would.
func (h *home) run(line string) (output string, _ error) {
	data := h.hub.Data
	switch {
	case onlyParsed.MatchString(line):
		line, _, _ = strings.Cut(line, " -- ")
		line += " --help"
	case strings.HasPrefix(line, "comstar serve"):
		rig.StartHub(h.t, h.flags(line)).Stop()
		return "", nil
	case strings.HasPrefix(line, "comstar-bridge run"):
		terminal := rig.NewTerminal(h.t, h.flags(line))
		terminal.Start()
		terminal.Stop()
		return "", nil
	case strings.HasPrefix(line, "comstar restore"):
		data = h.t.TempDir()
	case strings.Contains(line, " TICKET"):
		line = strings.Replace(line, "TICKET", h.hub.Run("invite", "spare").OK(), 1)
		defer h.hub.Run("unpair", "spare")
	case strings.Contains(line, "--resolve ID"):
		order := rig.Args{"grams": 13, "idempotency_key": rand.Text()}
		line = strings.Replace(line, "ID", h.hub.Connect("/mcp", h.token).Call("feeder_feed", order).Fails(tool.Unknown).Operation, 1)
	}
	line = strings.NewReplacer(
		"127.0.0.1:8770", h.hub.Address(), "127.0.0.1:8776", strings.TrimPrefix(h.kitchen.URL, "http://"),
		"/Volumes/COMSTAR", h.t.TempDir(), "curl ", "curl --fail ",
	).Replace(line)
	shell := rig.Command(h.t, []string{
		"COMSTAR_DATA=" + data, "COMSTAR_BRIDGE_DATA=" + h.t.TempDir(), "COMSTAR_TOKEN=" + h.token, "COMSTAR_WIFI_PASSWORD=open sesame",
	}, "bash", "-ec", fmt.Sprintf("PATH=%q:$PATH; %s", filepath.Dir(rig.Binary(h.t, rig.HubProgram)), line))
	shell.Dir = h.dir
	out, err := shell.CombinedOutput()
	return string(out), err
}

func TestEveryCommandRuns(t *testing.T) {
	t.Parallel()
	h, ran := newHome(t), map[string]bool{}
	for _, p := range pages(t) {
		for line := range strings.Lines(strings.ReplaceAll(strings.Join(p.blocks("sh"), ""), "\\\n", "")) {
			line, _, _ = strings.Cut(line, " #")
			if line = strings.TrimSpace(line); line == "" || ran[line] || strings.HasPrefix(line, "make ") || strings.HasPrefix(line, "go test ") || forTheSystem.MatchString(line) {
				continue
			}
			ran[line] = true
			output, err := h.run(regexp.MustCompile(`^sudo (-u \S+ )?`).ReplaceAllString(line, ""))
			if err != nil || strings.Contains(output, `"isError":true`) || strings.Contains(output, `"error":`) {
				t.Errorf("in %s, `%s` fails: %v\n%s", p.name(), line, err, output)
			}
		}
	}
	if len(ran) < 30 {
		t.Errorf("only %d commands were found", len(ran))
	}
}

func TestEveryCommandFlagAndTargetNamedExists(t *testing.T) {
	t.Parallel()
	list := rig.Command(t, nil, "make", "--print-data-base", "--dry-run", "clean")
	list.Dir = rig.Root(t)
	rules, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	helps := map[string]rig.Output{}
	for _, p := range pages(t) {
		for _, match := range regexp.MustCompile("(?m)(?:^|`|sudo )make ([a-z-]+)").FindAllStringSubmatch(p.text, -1) {
			if !strings.Contains(string(rules), "\n"+match[1]+":") {
				t.Errorf("%s names `make %s`", p.name(), match[1])
			}
		}
		for _, span := range p.find("`(comstar(?:-bridge)? [a-z][^`]*)`") {
			words := strings.Fields(regexp.MustCompile(`^\S+ ((add|token|face|google|skill|voice) [a-z-]+|\S+)`).FindString(span))
			command := strings.Join(words, " ")
			if _, asked := helps[command]; !asked {
				helps[command] = rig.Run(t, nil, words[0], append(words[1:], "--help")...)
			}
			for _, word := range append(regexp.MustCompile(`--[a-z-]+`).FindAllString(span, -1), "Usage: "+command) {
				if !strings.Contains(helps[command].Stdout, word) {
					t.Errorf("%s names `%s`, whose help lacks %q", p.name(), span, word)
				}
			}
		}
	}
}
