package hosted

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"comstar/internal/platform/signature"
)

// packagedConfig is where the packages keep their environment files.
const packagedConfig = "/etc/comstar"

// PrivatePaths lists what no child may reach. Some may not exist.
func (g *Group) PrivatePaths() []string {
	paths := []string{g.Data, os.Getenv("CREDENTIALS_DIRECTORY")}
	if key, err := signature.SecretKeyFile(); err == nil {
		paths = append(paths, key)
	}
	return slices.Concat(paths, g.Private, usualDataFolders(), linkedData(g.Data), environmentFiles(g.Config))
}

// usualDataFolders are where a hub and a bridge on one machine find each other's data.
func usualDataFolders() []string {
	folders := []string{os.Getenv("COMSTAR_DATA"), os.Getenv("COMSTAR_BRIDGE_DATA")}
	home, _ := os.UserHomeDir()
	for _, program := range []string{"comstar", "comstar-bridge"} {
		folders = append(folders, filepath.Join("/var/lib", program), filepath.Join(home, ".local", "share", program))
	}
	return folders
}

// linkedData lists what symlinks in the data folder lead to, such as a journal kept on another disk.
func linkedData(data string) (targets []string) {
	for _, folder := range []string{data, filepath.Join(data, "google")} {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			// Names with a dot are other programs', from a data folder that is also a HOME.
			if entry.Type()&os.ModeSymlink == 0 || strings.HasPrefix(entry.Name(), ".") {
				continue
			}
			target, err := filepath.EvalSymlinks(filepath.Join(folder, entry.Name()))
			if err == nil {
				targets = append(targets, target, target+"-wal", target+"-shm")
			}
		}
	}
	return targets
}

// environmentFiles finds the files that comstar's environment may have come from, since it is never told.
// It leaves out those that this user cannot read anyway: hiding a file costs children the folders above it.
func environmentFiles(config string) (files []string) {
	for _, folder := range []string{packagedConfig, filepath.Dir(config), "."} {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			name, file := entry.Name(), filepath.Join(folder, entry.Name())
			if filepath.Ext(name) != ".env" || !isRegular(file) {
				continue
			}
			text, err := os.ReadFile(file)
			if err == nil && (name == "hub.env" || name == "bridge.env" || setsOurVariable(string(text))) {
				files = append(files, file)
			}
		}
	}
	return files
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// setsOurVariable tells comstar's environment file from one that a server reads for itself.
func setsOurVariable(text string) bool {
	for line := range strings.Lines(text) {
		name, assigned, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		value := os.Getenv(strings.TrimSpace(name))
		if value != "" && strings.Contains(assigned, value) {
			return true
		}
	}
	return false
}
