//go:build unix

package hosted

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

// traits gives each tool's traits, having checked that its JSON says the same.
func (b *bench) traits() map[string]tool.Traits {
	b.t.Helper()
	all := map[string]tool.Traits{}
	for _, listing := range b.Router.Tools(caller.Operator()) {
		var crossed tool.Listing
		data, _ := json.Marshal(listing)
		if err := json.Unmarshal(data, &crossed); err != nil || crossed.Traits != listing.Traits {
			b.t.Errorf("%+v crossed as %s, %v", listing.Traits, data, err)
		}
		all[listing.Name] = listing.Traits
	}
	return all
}

func TestPatternsMarkToolsWithoutARestart(t *testing.T) {
	b := start(t, standInCommand()+"read_only: ['W*']\nidempotent: [LAST]")
	b.waitTools("p_last p_who ")
	if got := b.traits(); got["p_who"] != (tool.Traits{ReadOnly: true}) || got["p_last"] != (tool.Traits{Idempotent: true}) {
		t.Errorf("the traits are %+v", got)
	}
	who := b.want("resident", "who", "")

	edited, _ := load(t, "id: p\n"+standInCommand()+"idempotent: ['wh?']")
	edited.target = b.spec.target // as if the file were in the same folder
	b.Apply([]Spec{edited})
	if got := b.traits(); got["p_who"] != (tool.Traits{Idempotent: true}) || got["p_last"] != (tool.Traits{}) {
		t.Errorf("after a reload the traits are %+v", got)
	}
	b.want("resident", "who", who)
}

func TestBadPatternsAreLoadErrors(t *testing.T) {
	for _, text := range []string{"read_only: ['get_[']", "idempotent: ['a*\\']", "read_only: ['']"} {
		_, report := load(t, "id: p\ncommand: [a]\n"+text)
		if got := fmt.Sprint(report.Err()); !strings.Contains(got, ":3: ") || !strings.Contains(got, "takes tool names or patterns") {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestAPatternKeepsOtherAnnotationsAndCrossesSlashes(t *testing.T) {
	listings, _ := tool.ReadListings([]json.RawMessage{
		json.RawMessage(`{"name":"get/all","inputSchema":{"type":"object"},"annotations":{"title":"All","readonlyhint":false}}`),
	})
	marked, _ := json.Marshal(traitPatterns{readOnly: patterns{"get*"}}.apply(listings))
	if !strings.Contains(string(marked), `"annotations":{"readOnlyHint":true,"title":"All"}`) {
		t.Errorf("the listing is %s", marked)
	}
}

func TestTheWorkspacePatternsMatchOnlyReads(t *testing.T) {
	spec, _ := Load("../../../examples/overlay/mcp_providers/google_workspace.yaml", &yamlfile.Report{})
	const reads = "get_user_email gmail_list_emails gmail_read_email gmail_search_emails calendar_list_calendars calendar_list_events"
	const writes = "gmail_send_email calendar_create_event drive_create_folder drive_create_doc drive_upload_file " +
		"drive_update_file drive_move_file drive_share_file drive_delete_file drive_download_file"
	for name := range strings.FieldsSeq(reads) {
		if !patterns(spec.ReadOnly).match(name) {
			t.Errorf("%s is not read-only", name)
		}
	}
	for name := range strings.FieldsSeq(writes) {
		if patterns(spec.ReadOnly).match(name) || patterns(spec.Idempotent).match(name) {
			t.Errorf("%s counts as safe to repeat", name)
		}
	}
}
