package hosted

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"comstar/internal/platform/datadir"
)

// Even for a pinned package that they have, npx and uvx first ask the registry. Offline, npx waits over a minute, and uvx fails.
// The flags that stop them would also keep them from finding a new version, so they are only for a command that has run before.
var cacheFlags = map[string]string{"npx": "--prefer-offline", "uvx": "--offline"}

var exactVersion = regexp.MustCompile(`^[^=:]*\w\]?(@|==)\d+\.\d+\.\d+[\w.+-]*$`)

// cacheFlag is empty unless the command runs a pinned package through npx or uvx.
func cacheFlag(command []string) string {
	if len(command) < 2 {
		return ""
	}
	// The first word that is no flag is the package, or else a flag's value, such as that of --from or -p.
	i := slices.IndexFunc(command[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	if i < 0 || !exactVersion.MatchString(command[1+i]) {
		return ""
	}
	return cacheFlags[filepath.Base(command[0])]
}

// A cacheMark is a file which says that a command has started for this user, and so is in that user's cache.
type cacheMark struct{ path, text string }

func (in *instance) cacheMark(account map[string]string) cacheMark {
	p := in.provider
	started := fmt.Appendf(nil, "%q %q", p.target.command, account[refreshToken]) // a new token gets an empty HOME
	return cacheMark{filepath.Join(p.ownFolder(in.user), "started"), fmt.Sprintf("%.8x", sha256.Sum256(started))}
}

// command is what to run now. If a start from the cache has just failed, the next one may use the network.
func (in *instance) command(account map[string]string) []string {
	command := in.provider.target.command
	flag := cacheFlag(command)
	if flag == "" {
		return command
	}
	mark := in.cacheMark(account)
	stored, _ := os.ReadFile(mark.path)
	if string(stored) != mark.text || in.cacheOnTrial.Swap(false) {
		return command
	}
	in.cacheOnTrial.Store(true)
	return slices.Concat(command[:1], []string{flag}, command[1:])
}

// noteStarted follows a handshake. If the mark cannot be written, the next start is merely slower.
func (in *instance) noteStarted(account map[string]string) {
	if cacheFlag(in.provider.target.command) == "" {
		return
	}
	in.cacheOnTrial.Store(false)
	mark := in.cacheMark(account)
	stored, _ := os.ReadFile(mark.path)
	if string(stored) != mark.text && datadir.MkdirAll(filepath.Dir(mark.path)) == nil {
		_ = os.WriteFile(mark.path, []byte(mark.text), 0o600)
	}
}
