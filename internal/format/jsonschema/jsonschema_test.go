package jsonschema_test

import (
	"encoding/json"
	_ "github.com/rehearse/rehearse/internal/engine/step"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	validator "github.com/google/jsonschema-go/jsonschema"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/jsonschema"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

func resolved(t *testing.T) *validator.Resolved {
	var schema validator.Schema
	if err := json.Unmarshal(jsonschema.Document(), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func documents(t *testing.T, file string) []*yamlfile.Node {
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	nodes, err := yamlfile.Parse(file, content, yamlfile.Handwritten)
	if err != nil {
		t.Fatal(err)
	}
	return nodes
}

func TestShippedScenariosAreValid(t *testing.T) {
	schema, checked := resolved(t), 0
	files, _, err := yamlfile.Files(nil, "../../../scenarios")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		for _, document := range documents(t, file) {
			if document.TextOf("apiVersion") == scenario.APIVersion {
				if checked++; schema.Validate(document.Data()) != nil {
					t.Errorf("%v does not fit the schema", document.At)
				}
			}
		}
	}
	if checked < 25 {
		t.Errorf("only %d scenarios were found", checked)
	}
}

func TestSpellingsOfSteps(t *testing.T) {
	schema := resolved(t)
	for step, valid := range map[string]bool{
		"restart": true, "restart:": true, "{restart: foo, settle: false}": true, "wait: 1d 12h": true, `wait: "${d}"`: true,
		"{apply: [a.yaml, {apiVersion: v1, kind: K}], ownedBy: a/b, rejected: Invalid}": true,
		"{expect: a/b, within: 0, holds: 1.5s, name: n}":                                true,
		`expect: {kind: pods, count: "${n}", cel: [self.a], within: 1s}`:                true,

		"wait": false, "wait: 5": false, "wait:": false, "apply:": false, "expcet: a/b": false, "delete: web": false, "{name: n}": false,
		"{wait: 1s, restart: {}}": false, "{delete: a/b, within: 1s}": false, "{expect: a/b, match: {a: 1}}": false,
		"delete: {object: a/b, cascade: all}": false, "expect: {kind: pods, count: -1}": false, "expect: {object: a/b, match: [a]}": false,
		"fault: {do: explode}": false, "apply: {kind: K}": false,
	} {
		nodes, err := yamlfile.Parse("s.yaml", []byte("apiVersion: rehearse/v1\nkind: Scenario\nname: n\ncontroller: c\nsteps:\n- "+step), yamlfile.Handwritten)
		if err != nil {
			t.Fatal(err)
		}
		if got := schema.Validate(nodes[0].Data()) == nil; got != valid {
			t.Errorf("%s: valid is %t", step, got)
		}
	}
}

// eachMap visits the maps in data, each with its path.
func eachMap(data any, path string, visit func(path string, fields map[string]any)) {
	switch data := data.(type) {
	case []any:
		for i, item := range data {
			eachMap(item, path+"."+strconv.Itoa(i), visit)
		}
	case map[string]any:
		visit(path, data)
		for _, key := range slices.Sorted(maps.Keys(data)) {
			eachMap(data[key], path+"."+key, visit)
		}
	}
}

// Every key of two files that use the whole format is misspelt, dropped and given the wrong shape.
// The schema must flag all the fields that the parser calls unknown or missing, and never flag a
// file that the parser takes.
func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	t.Setenv("SHOP", "shop")
	t.Setenv("SHOP_PORT", "1")
	schema := resolved(t)
	for file, parse := range map[string]func([]byte) error{
		"../scenario/testdata/everything.yaml": func(text []byte) error { _, err := scenario.Parse("f", text); return err },
		"../project/testdata/everything.yaml":  func(text []byte) error { _, err := project.Parse("f", text); return err },
	} {
		document, flagged := documents(t, file)[0].Data(), 0
		compare := func(change string) {
			refusal, valid := parse([]byte(vars.JSON(document))), schema.Validate(document) == nil
			structural := refusal != nil && slices.ContainsFunc([]string{"unknown field", "unknown step", ": scenario needs", "takes text, not"},
				func(words string) bool { return strings.Contains(refusal.Error(), words) })
			if refusal == nil && !valid || structural && valid {
				t.Errorf("%s %s: valid is %t, and the parser says %v", file, change, valid, refusal)
			}
			if !valid {
				flagged++
			}
		}
		compare("as it is")
		eachMap(document, "", func(path string, fields map[string]any) {
			for _, key := range slices.Sorted(maps.Keys(fields)) {
				value := fields[key]
				fields[key] = []any{[]any{"a"}}
				compare("with a list of lists at " + path + "." + key)
				delete(fields, key)
				compare("without " + path + "." + key)
				fields[key+"z"] = value
				compare("with a misspelt " + path + "." + key)
				delete(fields, key+"z")
				fields[key] = value
			}
		})
		if flagged < 50 {
			t.Errorf("%s: the schema flagged only %d changes", file, flagged)
		}
	}
}
