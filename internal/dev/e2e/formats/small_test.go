package formats_test

import (
	"os"
	"testing"

	"comstar/internal/hub/secrets"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/update"
)

// Packages link and restart open the samples of the pairing code and of the restarts.
const smallStores = "testdata/9-small-stores/"

func TestStoredSecretsOpen(t *testing.T) {
	const name = "COMSTAR_SAMPLE_KEY"
	t.Setenv(name, "")
	_, err := secrets.Export(copyOf(t, smallStores+"hub"))
	if got := os.Getenv(name); err != nil || got != "TEST KEY, not secret." {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAStoredSystemStateOpens(t *testing.T) {
	const kept = "a4b03be107772044e749f27957ce89f76eb7dfc18d98d7d8b771de716a0ace4a"
	state, err := update.Image(copyOf(t, smallStores+"image")).Load()
	if err != nil || state.Kept != kept || state.Last.SHA256 != kept || state.Last.ID != "a" || state.Last.Outcome != terminal.Updated {
		t.Errorf("got %+v, %v", state, err)
	}
}
