// Package jsonschema describes scenario and project files to editors. It reads the struct tags
// that drive their decoder, so that the two agree.
package jsonschema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

type schema = jsonschema.Schema

// Document returns one JSON Schema for both kinds of file, which their kind tells apart.
func Document() []byte {
	d := definitions{
		"objects":  ofObjects(),
		"cases":    {Type: "array", MinItems: new(1), MaxItems: new(scenario.MaxCases), Items: &schema{Type: "object", MinProperties: new(1)}},
		"count":    orVariable(&schema{Type: "integer", Minimum: new(0.0)}),
		"duration": orVariable(&schema{Type: "string", Pattern: `^(0|(\d+(\.\d+)? ?(ns|us|µs|ms|s|m|h|d) ?)+)$`}, &schema{Enum: []any{0}}),
		"text":     {Types: []string{"string", "number", "boolean"}},
		"variable": {Type: "string", Pattern: `\$\{.+\}`},
	}
	d["scenario"], d["step"], d["project"] = d.ofStruct(scenario.Format()), d.ofStep(), d.ofStruct(project.Format())
	d["scenario"].Properties["kind"].Enum = []any{"Scenario", "Project"} // so that editors offer both
	root := &schema{
		Schema:      "http://json-schema.org/draft-07/schema#",
		Title:       "Rehearse scenario or project file",
		If:          &schema{Required: []string{"kind"}, Properties: map[string]*schema{"kind": {Enum: []any{"Project"}}}},
		Then:        definition("project"),
		Else:        definition("scenario"),
		Definitions: d,
	}
	text, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(fmt.Sprintf("jsonschema: %v", err)) // Nothing in it comes from outside.
	}
	return append(text, '\n')
}

// definitions holds the parts that others refer to, by name.
type definitions map[string]*schema

func definition(name string) *schema { return &schema{Ref: "#/definitions/" + name} }

// orVariable allows a variable in place of a value, as cases and captures can fill any.
func orVariable(choices ...*schema) *schema {
	return &schema{AnyOf: append(choices, definition("variable"))}
}

func nothing() *schema { return &schema{Not: &schema{}} }

// ofStruct describes the map of a format.
func (d definitions) ofStruct(format reflect.Type) *schema {
	object := &schema{
		Type: "object", Properties: map[string]*schema{},
		PatternProperties: map[string]*schema{"^x-": {}}, AdditionalProperties: nothing(),
	}
	for _, property := range yamlfile.Properties(format) {
		d.addProperty(object, property)
		if property.Required {
			object.Required = append(object.Required, property.Name)
		}
	}
	return object
}

func (d definitions) addProperty(object *schema, property yamlfile.Property) {
	value := d.ofValue(property.Type, property)
	if value.Ref != "" { // In this draft, a reference hides what stands beside it.
		value = &schema{AllOf: []*schema{value}}
	}
	if property.Name == "apiVersion" || property.Name == "kind" && property.Enum != nil {
		value = value.AnyOf[0]
	}
	value.Description = property.Doc
	object.Properties[property.Name] = value
	object.PropertyOrder = append(object.PropertyOrder, property.Name)
}

func (d definitions) ofValue(goType reflect.Type, property yamlfile.Property) *schema {
	switch goType {
	case reflect.TypeFor[*yamlfile.Node]():
		return definition(property.Shape)
	case reflect.TypeFor[time.Duration]():
		return definition("duration")
	case reflect.TypeFor[map[string]any]():
		return orVariable(&schema{Type: "object"})
	}
	switch goType.Kind() {
	case reflect.Pointer:
		return d.ofValue(goType.Elem(), property)
	case reflect.Struct:
		name := strings.TrimSuffix(goType.String(), "File")
		if d[name] == nil {
			d[name] = d.ofStructOrShort(goType)
		}
		return definition(name)
	case reflect.Slice:
		list := &schema{Type: "array", Items: d.ofValue(goType.Elem(), property)}
		if property.Required {
			list.MinItems = new(1)
			return &schema{AnyOf: []*schema{list, d.ofValue(goType.Elem(), property)}}
		}
		return &schema{AnyOf: []*schema{list, d.ofValue(goType.Elem(), property), {Type: "null"}}}
	case reflect.Map:
		return orVariable(&schema{Types: []string{"object", "null"}, AdditionalProperties: d.ofValue(goType.Elem(), yamlfile.Property{})})
	case reflect.Bool:
		return orVariable(&schema{Type: "boolean"})
	case reflect.Int:
		return definition("count")
	case reflect.Int64:
		return orVariable(&schema{Type: "integer"})
	case reflect.String:
		return ofString(property)
	}
	return &schema{}
}

func ofString(property yamlfile.Property) *schema {
	switch {
	case property.Enum != nil:
		choices := &schema{}
		for _, choice := range property.Enum {
			choices.Enum = append(choices.Enum, choice)
		}
		return orVariable(choices)
	case strings.HasPrefix(property.Doc, "KIND/NAME"):
		return orVariable(&schema{Type: "string", Pattern: `^([^/ ]+/[^/]+|none)$`})
	}
	return definition("text")
}

func (d definitions) ofStructOrShort(format reflect.Type) *schema {
	choices := []*schema{d.ofStruct(format)}
	if choices[0].Required == nil {
		choices = append(choices, &schema{Type: "null"})
	}
	for _, property := range yamlfile.Properties(format) {
		if property.Short {
			return &schema{AnyOf: append(choices, d.ofValue(property.Type, property))}
		}
	}
	return orVariable(choices...)
}

// ofStep allows one verb, and beside it the fields that this verb takes there.
func (d definitions) ofStep() *schema {
	step, bare := d.ofStruct(reflect.TypeFor[struct{}]()), &schema{}
	for _, verb := range scenario.Definitions() {
		d.addProperty(step, yamlfile.Property{Name: verb.Key, Doc: verb.Doc, Type: verb.File})
		if verb.Bare() {
			bare.Enum = append(bare.Enum, verb.Key)
		}
		keys := []string{verb.Key, "name"}
		for _, property := range yamlfile.Properties(verb.File) {
			if !property.Beside {
				continue
			}
			if step.Properties[property.Name] == nil {
				d.addProperty(step, property)
			}
			keys = append(keys, property.Name)
		}
		pattern := "^(" + strings.Join(slices.Compact(keys), "|") + "|x-.*)$"
		step.AnyOf = append(step.AnyOf, &schema{Required: []string{verb.Key}, PropertyNames: &schema{Pattern: pattern}})
	}
	return orVariable(step, bare)
}

func ofObjects() *schema {
	text := func(description string) *schema { return &schema{Type: "string", Description: description} }
	object := &schema{
		Type: "object", Required: []string{"apiVersion", "kind"},
		Properties: map[string]*schema{
			"apiVersion": text("The object's group and version, such as apps/v1."),
			"kind":       text("The object's kind, such as Deployment."),
			"metadata":   orVariable(&schema{Type: "object"}),
			"ownedBy":    text("KIND/NAME of the controlling owner to set."),
		},
	}
	return &schema{AnyOf: []*schema{
		object,
		text("A manifest file or folder, relative to this file."),
		{Type: "array", Items: definition("objects")},
	}}
}
