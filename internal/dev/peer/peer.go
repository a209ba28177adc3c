// Package peer installs other people's programs for `make interop`, and keeps its table. A test of one begins:
//
//	peer.Meet(t, "Codex", version)
//	dir := peer.NPM(t, "@openai/codex@"+version)
//	if !rig.Isolated(t) {
//		return
//	}
package peer

import (
	"fmt"
	"os"
	"testing"

	"comstar/internal/dev/must"
)

// Meet gives the test's outcome a row in the table. A version may be followed by a remark, such as a count.
func Meet(t testing.TB, name, version string) {
	table := os.Getenv("COMSTAR_INTEROP_TABLE") // the isolated run of the test does not get it
	if table == "" {
		return
	}
	t.Cleanup(func() {
		result := "passed"
		if t.Failed() || t.Skipped() {
			result = "FAILED"
		}
		file, err := os.OpenFile(table, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
		must.Succeed(t, err)
		defer file.Close()
		_, err = fmt.Fprintf(file, "%-34s %-8s %s\n", name, result, version)
		must.Succeed(t, err)
	})
}
