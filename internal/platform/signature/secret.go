package signature

import (
	"os"
	"path/filepath"
)

// SecretKeyVariable names the file of the builder's secret key, if it is not in the usual place.
const SecretKeyVariable = "COMSTAR_SIGNING_KEY"

// SecretKeyFile is where a builder's key is kept: in no data folder, and so in no backup.
func SecretKeyFile() (string, error) {
	if path := os.Getenv(SecretKeyVariable); path != "" {
		return path, nil
	}
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "comstar-signing", "minisign.key"), err
}
