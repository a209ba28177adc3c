package hosted

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAnEarlierReleasesCatalogIsRepaired(t *testing.T) {
	var stored catalog
	err := json.Unmarshal([]byte(`{"tools":[
		{"name":"count","inputSchema":{"type":"object","properties":{"n":{"type":"int"}}}},
		{"name":"pay","inputSchema":{"type":"object","properties":{"sum":{"type":"money"}}}}]}`), &stored)
	if err != nil {
		t.Fatal(err)
	}
	stored.mend()
	if len(stored.Tools) != 1 || stored.Tools[0].Input().Properties["n"].Type != "integer" || !strings.Contains(stored.LeftOut, `"pay"`) {
		t.Errorf("it has %d tools, and says %q", len(stored.Tools), stored.LeftOut)
	}
}
