package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"mime"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// shownPieces is how many of a result's blocks are shown.
const shownPieces = 100

// An answer is a tool's result, as a page shows it.
type answer struct {
	Pieces []piece
	Whole  template.URL // the result as a file, if the pieces leave something out
}

// A piece is one block of a result.
type piece struct {
	Caption string
	Text    string
	Address string // of a resource
	IsWeb   bool   // the address is safe to follow
	Image   template.URL
	Audio   template.URL
	File    template.URL
}

// A block is a piece of MCP content.
type block struct {
	Type, MIMEType           string
	Text                     string
	Data                     []byte
	URI                      string
	Name, Title, Description string
	Resource                 *struct {
		URI, MIMEType, Text string
		Blob                []byte
	}
}

func outcomeOf(result tool.Result, lasted time.Duration) outcome {
	var parts struct {
		Content    []rpc.Span
		Structured rpc.Span `json:"structuredContent"`
		IsError    bool
	}
	if json.Unmarshal(result, &parts) != nil {
		parts.Content = []rpc.Span{rpc.Span(result)}
	}
	shown := outcome{Text: "It answered in " + took(lasted) + "."}
	var pieces []piece
	for _, content := range parts.Content[:min(len(parts.Content), shownPieces)] {
		pieces = append(pieces, pieceOf(content))
	}
	repeats := func(p piece) bool { return sameJSON(p.Text, string(parts.Structured)) }
	if len(parts.Structured) > 0 && string(parts.Structured) != "null" && !slices.ContainsFunc(pieces, repeats) {
		pieces = append(pieces, piece{Caption: "Structured content", Text: string(parts.Structured)})
	}
	switch fault := result.Fault(); {
	case fault != nil && fault.Code != "":
		shown = faultOutcome(fault)
		said := fault.Result().Parts().Content[0].Text
		if len(pieces) > 0 && len(said) <= maxProblem && sameJSON(pieces[0].Text, said) {
			pieces = pieces[1:]
		}
	case parts.IsError:
		shown = outcome{Failed: true, Text: "It reported an error, after " + took(lasted) + "."}
	case slices.ContainsFunc(pieces, piece.deniesSuccess):
		shown = outcome{Failed: true, Text: "It answered in " + took(lasted) + ", and says that it did not succeed."}
	case len(pieces) == 0:
		shown.Text = "It answered in " + took(lasted) + ", with no content."
	}
	shown.Answer = &answer{Pieces: pieces}
	if cut := shown.Answer.fit(); cut || len(parts.Content) > shownPieces {
		shown.Answer.Whole = dataURL("application/json", result)
	}
	return shown
}

func faultOutcome(fault *tool.Fault) outcome {
	shown := failure(fault)
	switch fault.Happened() {
	case tool.TookEffect:
		shown.Notes = append(shown.Notes, "It took effect all the same.")
	case tool.UnknownEffect:
		if fault.Operation != "" {
			shown.Notes = append(shown.Notes, fmt.Sprintf("Activity has it as operation %.64s.", fault.Operation))
		}
	case tool.NoEffect:
	}
	return shown
}

// fit lays the texts out, and reports whether one had to be cut.
func (a *answer) fit() (cut bool) {
	for i, p := range a.Pieces {
		cut = cut || len(p.Text) > maxResult || len(p.Caption) > maxProblem || len(p.Address) > maxProblem
		a.Pieces[i].Caption, a.Pieces[i].Address = clip(p.Caption, maxProblem), clip(p.Address, maxProblem)
		a.Pieces[i].Text = indented(clip(p.Text, maxResult))
	}
	return cut
}

// pieceOf shows as JSON a block that it cannot read.
func pieceOf(content rpc.Span) piece {
	var b block
	if json.Unmarshal(content, &b) != nil {
		b.Type = ""
	}
	switch {
	case b.Type == "text":
		return piece{Text: b.Text}
	case b.Type == "image" || b.Type == "audio":
		return piece{}.withData(b.MIMEType, b.Data)
	case b.Type == "resource_link":
		return piece{Caption: cmp.Or(b.Title, b.Name, "Link"), Text: b.Description}.at(b.URI)
	case b.Type == "resource" && b.Resource != nil && b.Resource.Blob != nil:
		return piece{Caption: "Resource"}.at(b.Resource.URI).withData(b.Resource.MIMEType, b.Resource.Blob)
	case b.Type == "resource" && b.Resource != nil:
		return piece{Caption: "Resource", Text: b.Resource.Text}.at(b.Resource.URI)
	}
	return piece{Caption: "Content of another kind", Text: string(content)}
}

func (p piece) at(address string) piece {
	u, err := url.Parse(address)
	p.Address = address
	p.IsWeb = err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && len(address) <= maxProblem
	return p
}

// withData shows only what can hold no script. The rest can be saved, under a type that no browser opens.
func (p piece) withData(mimeType string, data []byte) piece {
	kind, _, _ := mime.ParseMediaType(mimeType)
	switch kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp", "image/avif":
		p.Image = dataURL(kind, data)
	case "audio/wav", "audio/x-wav", "audio/mpeg", "audio/mp3", "audio/ogg", "audio/flac", "audio/webm", "audio/mp4", "audio/aac":
		p.Audio = dataURL(kind, data)
	default:
		p.File = dataURL("application/octet-stream", data)
		p.Caption = fmt.Sprintf("%s, %d bytes", cmp.Or(kind, "Data"), len(data))
	}
	return p
}

// deniesSuccess is true of an answer that is no error to MCP, and yet tells of a failure.
func (p piece) deniesSuccess() bool {
	var said struct{ Success, OK rpc.Span }
	return p.Address == "" && json.Unmarshal([]byte(p.Text), &said) == nil && (string(said.Success) == "false" || string(said.OK) == "false")
}

// sameJSON disregards spacing and order, unless the texts are long.
func sameJSON(a, b string) bool {
	if a == b || max(len(a), len(b)) > maxResult {
		return a == b
	}
	var values [2]any
	for i, text := range []string{a, b} {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&values[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}

// indented leaves alone what is not JSON, and what indenting could make huge.
func indented(text string) string {
	var out bytes.Buffer
	if rpc.Measure([]byte(text)).Depth > 20 || json.Indent(&out, []byte(text), "", "  ") != nil {
		return text
	}
	return out.String()
}
