package journal

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
)

func TestExpiryOnADiskThatIsNearlyFull(t *testing.T) {
	disk := rig.SmallDisk(t, 32<<20)
	if disk == nil {
		return
	}
	path := filepath.Join(disk.Dir, "journal.db")
	j := must.Get(Open(path))
	arguments := fmt.Appendf(nil, "%q", strings.Repeat("x", 3000))
	for i := range 2500 {
		id := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i)))
		check(j.Save(Operation{ID: id, State: Committed, Arguments: arguments}, id))
	}
	check(j.Close())
	j = must.Get(Open(path))
	defer j.Close()
	disk.Leave(256 << 10)

	if err := j.Expire(0); err != nil {
		t.Fatal(err)
	}
	if left, size := len(must.Get(j.Recent(1))), must.Get(os.Stat(path)).Size(); left != 0 || size > 1<<20 {
		t.Errorf("%d or more rows are left, in %d bytes", left, size)
	}
}
