package signature

import (
	"os"
	"path/filepath"
)

// SecretKeyVariable names the file of the builder's secret key, if it is not in the usual place.
const SecretKeyVariable = "COMSTAR_SIGNING_KEY"

// SecretKeyFile is where a builder's key is kept: in no data folder, and so in no backup.
// It is beside the usual ones, as hosted servers cannot add files to the folders above what is hidden from them.
func SecretKeyFile() (string, error) {
	if path := os.Getenv(SecretKeyVariable); path != "" {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "comstar-signing", "minisign.key"), err
}
