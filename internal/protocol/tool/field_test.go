package tool

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func lampFields() Fields {
	return Fields{
		{Name: "state", Type: Enum, Values: []string{"on", "off"}, Required: true},
		{Name: "level", Type: Int, Range: &[2]float64{0, 100}, Default: int64(100)},
		{Name: "label", Type: String},
		{Name: "fade", Type: Bool},
		{Name: "steps", Type: List, Items: Fields{{Name: "at", Type: Float, Required: true}}},
	}
}

func TestCheckFillsInDefaults(t *testing.T) {
	got, err := lampFields().Check([]byte(`{"state":"on","level":null,"fade":true,"steps":[{"at":0.5}]}`))
	if want := (Values{"state": "on", "level": int64(100), "fade": true, "steps": []Values{{"at": 0.5}}}); err != nil ||
		!reflect.DeepEqual(got, want) {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestCheckNamesTheFieldButNotTheValue(t *testing.T) {
	for object, want := range map[string]string{
		``:                                `state is required: it takes one of on, off`,
		`["secret"]`:                      `expected a JSON object`,
		`{"state":"secret"}`:              `state takes one of on, off`,
		`{"State":"on"}`:                  `state is required`,
		`{"state":"on","level":"secret"}`: `level takes a whole number from 0 to 100`,
		`{"state":"on","level":1e999}`:    `level takes`,
		`{"state":"on","label":1}`:        `label takes text`,
		`{"state":"on","fade":0}`:         `fade takes true or false`,
		`{"state":"on","steps":[null]}`:   `steps[0]: at is required`,
		`{"state":"on","key":"secret"}`:   `there is no field "key"`,
	} {
		if _, err := lampFields().Check([]byte(object)); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %s", object, err, want)
		}
	}
}

func TestAnIntIsAnyWholeNumberInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		quarters := rapid.Int64Range(-20, 420).Draw(t, "quarters")
		format := rapid.SampledFrom([]string{"%g", "%f", "%e"}).Draw(t, "format")
		values, err := lampFields().Check(fmt.Appendf(nil, `{"state":"on","level":`+format+`}`, float64(quarters)/4))
		if good := quarters%4 == 0 && quarters >= 0 && quarters <= 400; good != (err == nil) || (good && values["level"] != quarters/4) {
			t.Fatalf("got %v and %v", values, err)
		}
	})
}

func FuzzCheck(f *testing.F) {
	f.Add(`{"state":"off","level":5e1,"label":"\ud800","steps":[{"at":-1}]}`)
	f.Add(`{"state":"on","state":null}`)
	f.Fuzz(func(t *testing.T, object string) {
		values, err := lampFields().Check([]byte(object))
		if err != nil {
			return
		}
		if level := values["level"].(int64); level < 0 || level > 100 {
			t.Fatalf("accepted the level %d", level)
		}
		if again, err := lampFields().Check(marshal(values)); err != nil || !reflect.DeepEqual(again, values) {
			t.Fatalf("%v, checked again, gives %v and %v", values, again, err)
		}
	})
}
