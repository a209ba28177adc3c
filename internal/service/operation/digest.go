package operation

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"comstar/internal/platform/jsonfile"
)

const keyFile, keyFormat = "journal.key", 1

// A digester tells calls apart without storing them. Its key is in neither the journal nor
// a backup, since with it a short code could be found again by trying each.
type digester struct {
	jsonfile.Format
	Key []byte `json:"key"`
}

// loadDigester never fails: under a new key, earlier calls that differ only in what is not stored count as the same.
func loadDigester(dir string, log *slog.Logger) (d digester) {
	path := filepath.Join(dir, keyFile)
	err := jsonfile.Load(path, keyFormat, &d)
	if err == nil && len(d.Key) > 0 {
		return d
	}
	d = digester{jsonfile.Format{Version: keyFormat}, []byte(rand.Text())}
	if !errors.Is(err, jsonfile.ErrNewer) {
		err = jsonfile.Save(path, d)
	}
	if err != nil {
		log.Warn("the journal's key is not stored, so an answer lost in a restart will not be replayed", "why", err)
	}
	return d
}

// sum starts with a name for the key.
func (d digester) sum(fingerprint, user string, arguments []byte) string {
	name := sha256.Sum256(d.Key)
	mac := hmac.New(sha256.New, d.Key)
	_, _ = fmt.Fprintf(mac, "%s %q ", fingerprint, user)
	_, _ = mac.Write(arguments)
	return fmt.Sprintf("%x-%x", name[:4], mac.Sum(nil)[:16])
}

func sameKey(digest, other string) bool {
	name, _, _ := strings.Cut(digest, "-")
	return strings.HasPrefix(other, name+"-")
}
