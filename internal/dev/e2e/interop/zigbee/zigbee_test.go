//go:build interop

package zigbee

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"comstar/internal/dev/peer"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/zigbeetest"
)

const version = "26.139.0"

var remarkFile = flag.String("remark", "", "where the isolated run leaves its counts")

func TestZigbee2MQTT(t *testing.T) {
	remark := filepath.Join(t.TempDir(), "remark")
	defer func() {
		counts, _ := os.ReadFile(remark) // missing if the run failed early
		peer.Meet(t, "Zigbee2MQTT's device definitions", version+string(counts))
	}()
	modules := filepath.Join(peer.NPM(t, "zigbee-herdsman-converters@"+version), "node_modules")
	node := filepath.Join(peer.Node(t), "node")
	if !rig.Isolated(t, "-remark", remark) {
		return
	}
	definitions := dump(t, node, modules)
	got := zigbeetest.Check(t, definitions)
	text := fmt.Sprintf(" (%d lights, %d switches and %d thermostats, in %d of %d models; %d cannot be asked. "+
		"Refused: %d switches that are settings, %d thermostats' modes that cannot be set. %d models wrongly claim to answer)",
		got.Lights, got.Switches, got.Thermostats, got.Models, len(definitions), got.Unaskable, got.Settings, got.NoMode, len(got.Unrouted))
	if err := os.WriteFile(*remarkFile, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	want := zigbeetest.Counts{
		Models: 3028, Lights: 1821, Switches: 1996, Thermostats: 301, Unaskable: 674, Settings: 31, Twins: 1, NoMode: 31,
		// These claim to answer a question, but have no converter for it. The first three are thermostats, which are only asked
		// before their first report. The others speak Tuya's datapoints under another model id than TS0601.
		Unrouted: []string{"ZB-MIDEA-AC", "POK020", "ZWT07", "EKAC-T3096Z", "1-ZB-WSD"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("counted %#v\nwant    %#v", got, want)
	}
}

func dump(t *testing.T, node, modules string) (definitions []zigbeetest.Definition) {
	file := filepath.Join(t.TempDir(), "definitions.json")
	if out, err := rig.Command(t, []string{"NODE_PATH=" + modules}, node, "testdata/dump.js", file).CombinedOutput(); err != nil {
		t.Fatalf("dump the definitions: %v\n%s", err, out)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &definitions); err != nil {
		t.Fatal(err)
	}
	return definitions
}
