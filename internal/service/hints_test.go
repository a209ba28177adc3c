package service

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"comstar/internal/platform/yamlfile"
)

func TestWhichBuiltInMethodsAClientShouldAskAbout(t *testing.T) {
	var got []string
	for _, name := range Builtins() {
		for _, m := range Parse(name, Builtin(name), &yamlfile.Report{}).Methods {
			if spec := m.Spec(name); spec.Destructive || spec.OpenWorld {
				got = append(got, fmt.Sprint(name, " ", m.Name, " ", spec.Destructive, spec.OpenWorld))
			}
		}
	}
	want := []string{
		"home.security arm true false", "home.security disarm true false", "iot.alert clear true false",
		"iot.data_sync enqueue false true", "iot.data_sync flush false true", "vehicle.navigation set_destination true false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAServiceThatSaysNothingGetsTheCautiousHints(t *testing.T) {
	for text, want := range map[string]string{
		"name: door\nmethods: [{name: unlock, idempotent: true}]":                      "true true",
		"name: door\nmethods: [{name: look, side_effect: false}]":                      "false true",
		"name: door\nmethods: [{name: ring, destructive: false, open_world: false}]":   "false false",
		"name: home.lights\nmethods: [{name: forget_all}]":                             "true false",
		"name: home.lights\nmethods: [{name: set_state, destructive: true}]":           "true false",
		"name: door\nmethods: [{name: look, side_effect: false, destructive: true}]\n": "cannot be destructive",
	} {
		var report yamlfile.Report
		m := Parse("door.yaml", []byte(text), &report).Methods[0]
		got := fmt.Sprint(m.Destructive, m.OpenWorld)
		if err := report.Err(); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
