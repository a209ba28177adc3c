package wyoming

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
)

type tape struct{ *bytes.Buffer }

func (tape) Close() error { return nil }

func reading(t *testing.T, text string) *Conn {
	return NewConn(t.Context(), tape{bytes.NewBufferString(text)})
}

const chunk = `{"type":"audio-chunk","data":{"rate":1,"width":2},"data_length":14,"payload_length":2}` + "\n" + `{"rate":22050}` + "\n\x01"

func TestBlockIsMergedOverInlineData(t *testing.T) {
	c := reading(t, `{"type":"news","data":{"name":7},"payload_length":null}`+"\n"+chunk)
	if e, err := c.Read(); err != nil || e.Type != "news" {
		t.Fatal(e, err)
	}
	want := Event{"audio-chunk", Data{Rate: 22050, Width: 2}, []byte("\n\x01")}
	if e, err := c.Read(); err != nil || !reflect.DeepEqual(e, want) {
		t.Fatal(e, err)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"HTTP/1.1 400 Bad Request":                    "does not speak",
		`{"type":"a","payload_length":99999999}`:      "at most",
		`{"type":"a","data_length":-1}`:               "at most",
		`{"type":"a","data_length":5}`:                "EOF",
		`{"type":"error","data":{"text":"no voice"}}`: "no voice",
		strings.Repeat(" ", maxLine):                  "full",
	} {
		if _, err := reading(t, text+"\n").Read(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(chunk)
	f.Fuzz(func(t *testing.T, text string) {
		first, err := reading(t, text).Read()
		if err != nil {
			return
		}
		c := reading(t, "")
		if err := c.Write(first); err != nil {
			t.Fatal(err)
		}
		second, err := c.Read()
		if err != nil || second.Type != first.Type || second.Data.Text != first.Data.Text || !bytes.Equal(second.Payload, first.Payload) {
			t.Fatalf("%+v came back as %+v: %v", first, second, err)
		}
	})
}
