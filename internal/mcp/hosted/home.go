package hosted

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"comstar/internal/platform/datadir"
	"comstar/internal/platform/sandbox"
)

// childrenFolder holds children's own folders, where the sandbox hides each from the others.
// The dot keeps it out of backups.
const childrenFolder = ".children"

// toolSettings are what a user's child sees of the real HOME: enough to find its registry and its runtime.
const toolSettings = ".npmrc .config/uv .config/pip .local/lib .tool-versions .asdf .volta"

func tempFolder(data string) string { return filepath.Join(data, childrenFolder, "tmp") }

func userFolder(data, user string) string { return filepath.Join(data, childrenFolder, "users", user) }

// ownFolder holds what is kept for a user's child, or with no user for the shared one. No child may write in it directly.
func (p *provider) ownFolder(user string) string {
	if user == "" {
		return filepath.Join(p.group.Data, childrenFolder, "shared", p.id)
	}
	return filepath.Join(userFolder(p.group.Data, user), p.id)
}

// RemoveUserFiles deletes what this user's children have stored, which may include credentials.
// The user id must be a valid one.
func RemoveUserFiles(data, user string) error { return os.RemoveAll(userFolder(data, user)) }

// A home is the folders that one run of a child has to itself.
type home struct {
	rules *sandbox.Rules // nil if the child is not confined
	env   []string       // points the child at the folders
	own   string         // a lasting folder, if it has one yet
	temp  string         // goes when the run ends; may be empty
	err   error          // a folder could not be made; the child may do without it
}

// userHome shares nothing that a child writes, not even npm's cache, in which another child could plant code.
func (p *provider) userHome(rules *sandbox.Rules, user string, account map[string]string) *home {
	h := &home{rules: rules}
	own := p.ownFolder(user)

	// A server may cache its token, and must not find it once the user has linked another account.
	name := fmt.Sprintf("home-%.8x", sha256.Sum256([]byte(account[refreshToken])))
	entries, _ := os.ReadDir(own)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "home-") && entry.Name() != name {
			_ = os.RemoveAll(filepath.Join(own, entry.Name()))
		}
	}

	h.own = filepath.Join(own, name)
	h.provide(h.own, "HOME")
	h.provide(filepath.Join(own, "npm"), "npm_config_cache", "NPM_CONFIG_CACHE")
	h.provideTemp(p.group.Data)
	editHome(filepath.Join(own, name), linkToolSettings)
	return h
}

// sharedHome replaces only those of the usual folders that the sandbox keeps a child from writing in.
func (p *provider) sharedHome(rules *sandbox.Rules) *home {
	h := &home{rules: rules}
	if rules == nil {
		return h
	}
	own := p.ownFolder("")
	unusable := func(folder string) bool { return rules.Hides(folder) || rules.IsAbove(folder) }

	realHome := p.target.getenv("HOME", os.Getenv("HOME"))
	if realHome != "" && unusable(realHome) {
		h.provide(filepath.Join(own, "home"), "HOME")
		editHome(filepath.Join(own, "home"), func(root *os.Root) { mirror(root, realHome, ".", rules) })
	}
	if unusable(p.target.getenv("TMPDIR", os.TempDir())) {
		h.provideTemp(p.group.Data)
	}
	switch cache := p.target.getenv("npm_config_cache", ""); {
	case !filepath.IsAbs(cache):
	case unusable(cache):
		h.provide(filepath.Join(own, "npm"), "npm_config_cache", "NPM_CONFIG_CACHE")
	default:
		_ = os.MkdirAll(cache, 0o700) // the child may not be able to make it
	}
	return h
}

// provide makes a folder, allows it, and names it in these variables.
func (h *home) provide(folder string, variables ...string) {
	folder, _ = filepath.Abs(folder)
	for _, name := range variables {
		h.env = append(h.env, name+"="+folder)
	}
	if err := datadir.MkdirAll(folder); err != nil {
		h.err = errors.Join(h.err, err)
	} else if h.rules != nil {
		h.rules.Allow(folder)
	}
}

// workFolder is the provider file's, unless that is the data folder itself, which the child cannot use. It then gets one of its own.
func (h *home) workFolder(p *provider) string {
	data, dataErr := os.Stat(p.group.Data)
	folder, err := os.Stat(p.target.dir)
	if h.rules == nil || dataErr != nil || err != nil || !os.SameFile(data, folder) {
		return p.target.dir
	}
	if h.own == "" {
		h.own = filepath.Join(p.group.Data, childrenFolder, "shared", p.id, "work")
		h.provide(h.own)
	}
	return h.own
}

func (h *home) provideTemp(data string) {
	h.temp = filepath.Join(tempFolder(data), rand.Text()[:10]) // short, since a socket's path has 108 bytes
	h.provide(h.temp, "TMPDIR")
}

// prepare lets an adapter fill the child's temporary folder, and add to its environment.
func (h *home) prepare(a adapter, data string, account map[string]string) error {
	if a.prepare == nil {
		return nil
	}
	if h.temp == "" {
		h.provideTemp(data)
	}
	folder, _ := filepath.Abs(h.temp)
	env, err := a.prepare(folder, account)
	h.env = append(h.env, env...)
	return err
}

func (h *home) close() {
	if h.temp != "" {
		_ = os.RemoveAll(h.temp)
	}
}

// editHome works through a Root, since the child may have left symlinks that lead out of its folder.
func editHome(folder string, edit func(*os.Root)) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return
	}
	defer root.Close()
	edit(root)
}

func linkToolSettings(root *os.Root) {
	for name := range strings.FieldsSeq(toolSettings) {
		original := filepath.Join(os.Getenv("HOME"), name)
		if _, err := os.Stat(original); err == nil && filepath.IsAbs(original) {
			_ = root.MkdirAll(filepath.Dir(name), 0o700)
			_ = root.Symlink(original, name)
		}
	}
}

// mirror fills a child's HOME with symlinks to what it may reach in the real one,
// so that it finds its settings, and can add files beside them.
func mirror(root *os.Root, realHome, folder string, rules *sandbox.Rules) {
	info, err := root.Lstat(folder)
	if err != nil || !info.IsDir() {
		return
	}
	earlier, _ := fs.ReadDir(root.FS(), folder)
	for _, entry := range earlier {
		name := filepath.Join(folder, entry.Name())
		target, _ := root.Readlink(name)
		if target == filepath.Join(realHome, name) {
			_ = root.Remove(name) // its original may have gone
		}
	}
	entries, _ := os.ReadDir(filepath.Join(realHome, folder))
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		switch original := filepath.Join(realHome, name); {
		case rules.Hides(original):
		case entry.IsDir() && rules.IsAbove(original):
			_ = root.Mkdir(name, 0o700)
			mirror(root, realHome, name, rules)
		default:
			_ = root.Symlink(original, name) // what the child has made of that name stays
		}
	}
}
