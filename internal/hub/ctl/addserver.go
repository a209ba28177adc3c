package ctl

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"comstar/internal/hub/operator"
	"comstar/internal/hub/secrets"
	"comstar/internal/platform/cli"
	"comstar/internal/platform/datadir"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/health"
)

// A Server is an MCP server for the hub to host.
type Server struct {
	Name     string
	Command  []string
	Env      []string // NAME=VALUE
	Secrets  []string // the names of variables whose values are asked for
	ReadOnly []string // patterns of its tools
}

// providerFile is as much of one as a Server needs.
type providerFile struct {
	ID       string   `yaml:"id"`
	Package  string   `yaml:"npx_package,omitempty"`
	Command  []string `yaml:"command,omitempty,flow"`
	Args     []string `yaml:"args,omitempty,flow"`
	ReadOnly []string `yaml:"read_only,omitempty,flow"`
	Stdio    struct {
		Env map[string]string `yaml:"env,omitempty"`
	} `yaml:"stdio,omitempty"`
}

// AddServer has the hub start a server, confined as it always will be, and keeps it only if it lists its tools.
// Run again, it takes new secrets.
func (h Hub) AddServer(server Server) error {
	file, err := server.describe()
	if err != nil {
		return err
	}
	edit, err := h.editConfig()
	if err != nil {
		return err
	}
	path := filepath.Join(filepath.Dir(edit.path), "mcp-"+server.Name+".yaml")
	text := yamlfile.Encode(file)
	present, missing := yamlfile.Read(path)
	listed := edit.loaded.Has(strings.ToLower(server.Name))
	again := listed && bytes.Equal(present, text)
	if !again && (listed || missing == nil) {
		return hint.Add(fmt.Errorf("the hub already has a provider %s, or the file %s", server.Name, path),
			"choose another name, or edit that file; to change only its secrets, repeat the command that added it")
	}
	edit.secrets, err = server.askSecrets(newAsker(h.Env))
	if err != nil {
		return err
	}
	if !again {
		if err := edit.addProvider(path, text); err != nil {
			return err
		}
	}
	tried, err := edit.applyAndTry(server.Name)
	if err != nil {
		err = errors.Join(fmt.Errorf("%s was not added: %w", server.Name, err), edit.undo())
		if !again && !edit.written {
			_ = os.Remove(path)
		}
		return err
	}
	h.Hintf("Wrote %s, and reloaded. Tools that the server does not mark as reads are journalled; list any others under read_only there.", path)
	_, err = fmt.Fprintf(h.Out, "%s: %s\n", server.Name, cli.Printable(tried))
	return err
}

// addProvider writes a provider file that the hub can read as it does its agent.yaml, and lists it there.
func (e *configEdit) addProvider(path string, text []byte) error {
	if err := e.prepend("providers", map[string]string{"path": filepath.Base(path)}); err != nil {
		return err
	}
	if err := datadir.Replace(path, text, 0o644); err != nil {
		return e.explain("add to", err)
	}
	datadir.ShareLike(path, e.path)
	return nil
}

func (e *configEdit) applyAndTry(id string) (string, error) {
	if err := e.apply(); err != nil {
		return "", err
	}
	e.Hintf("Starting %s. If it has to be downloaded, this can take 3 minutes.", id)
	found, err := operator.TryServer.Send(e.Ctx, e.Data, id)
	var details []string
	for _, finding := range found {
		details = append(details, finding.Detail)
		if finding.State == health.Failed {
			err = hint.New(cli.Printable(finding.Detail), "run its command by hand, as the hub's user, to see why")
		}
	}
	return strings.Join(details, "; "), err
}

func (s Server) describe() (file providerFile, _ error) {
	if !regexp.MustCompile(`\A[a-zA-Z][\w-]{0,63}\z`).MatchString(s.Name) || len(s.Command) == 0 {
		return file, cli.UsageError("the usage is `comstar add mcp NAME -- COMMAND…`, with a name of letters, digits, _ and -")
	}
	file = providerFile{ID: s.Name, Command: anchorPaths(s.Command), ReadOnly: s.ReadOnly}
	if pinned, args := cutNPX(file.Command); pinned != "" {
		file.Command, file.Package, file.Args = nil, pinned, args
	}
	file.Stdio.Env = map[string]string{}
	for _, setting := range s.Env {
		variable, value, found := strings.Cut(setting, "=")
		if !found || secrets.Check(variable, value) != nil || strings.Contains(value, "${") {
			return file, cli.UsageError("--env takes NAME=VALUE, on one line and without ${")
		}
		if regexp.MustCompile(`(?i)(^|_)(token|secret|password|pass|key)$`).MatchString(variable) {
			return file, cli.UsageError(variable + " looks like a secret; give `--secret " + variable + "`, and you will be asked for its value")
		}
		file.Stdio.Env[variable] = value
	}
	for _, variable := range s.Secrets {
		if err := secrets.Check(variable, ""); err != nil {
			return file, cli.UsageError(err.Error())
		}
		file.Stdio.Env[variable] = "${" + s.storedAs(variable) + "}"
	}
	return file, nil
}

// cutNPX returns the package of a command `npx [-y] NAME@1.2.3 ARGS`, and nothing for any other.
func cutNPX(command []string) (pinned string, args []string) {
	if command[0] != "npx" {
		return "", nil
	}
	args = command[1:]
	if len(args) > 0 && (args[0] == "-y" || args[0] == "--yes") {
		args = args[1:]
	}
	if len(args) == 0 || !regexp.MustCompile(`^[@\w].*@\d+\.\d+\.\d+$`).MatchString(args[0]) {
		return "", nil
	}
	return args[0], args[1:]
}

// storedAs keeps two servers' variables of one name apart.
func (s Server) storedAs(variable string) string {
	return "MCP_" + strings.ReplaceAll(s.Name, "-", "_2D") + "__" + variable
}

func (s Server) askSecrets(a asker) (map[string]string, error) {
	values := map[string]string{}
	for _, variable := range s.Secrets {
		value, err := a.secret(variable, "the value of "+variable)
		if err != nil {
			return nil, err
		}
		values[s.storedAs(variable)] = value
	}
	return values, nil
}

// anchorPaths makes whole the words that name a file from here, since the server will run in another folder.
func anchorPaths(command []string) (words []string) {
	for _, word := range command {
		if _, missing := os.Stat(word); missing == nil && strings.ContainsAny(word, "./\\") {
			word, _ = filepath.Abs(word)
		}
		words = append(words, word)
	}
	return words
}
