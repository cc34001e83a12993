// Package gostep turns a call of a Go step method into a step, by way of the scenario parser, so
// that both spellings obey one set of rules.
package gostep

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Field is one field of a step.
type Field struct {
	name  string
	value any
	err   error
}

// Set returns a field with a value that encodes as JSON.
func Set(name string, value any) Field { return Field{name: name, value: value} }

// SetNonZero returns a field that holds those fields of a struct that are set, named in lower case.
func SetNonZero(name string, value any) Field {
	fields := map[string]any{}
	for field, each := range reflect.ValueOf(value).Fields() {
		if !each.IsZero() {
			fields[strings.ToLower(field.Name)] = each.Interface()
		}
	}
	return Set(name, fields)
}

// SetYAML returns a field whose value is written in YAML or JSON.
func SetYAML(name, text string) Field {
	value, err := yaml.YAMLToJSONStrict([]byte(text))
	if err == nil {
		err = lostInJSON(name, text)
	}
	return Field{name: name, value: json.RawMessage(value), err: err}
}

// lostInJSON finds the mistakes that the scenario parser could not see once the text is JSON.
func lostInJSON(name, text string) error {
	documents, _ := yamlfile.Parse(name, []byte(text), yamlfile.Handwritten) // The caller has parsed it.
	if len(documents) > 1 {
		return errors.New("what follows --- would be ignored")
	}
	var mistakes yamlfile.Mistakes
	if name == "match" && len(documents) == 1 {
		yamlfile.CheckBlanks(documents[0], &mistakes)
	}
	return yamlfile.WithoutPlaces(mistakes.Err())
}

// SetManifests returns a field that holds the objects of a YAML stream.
func SetManifests(name, text string) Field {
	objects, err := yamlfile.ParseObjects("the manifest", []byte(text))
	var values []map[string]any
	for _, object := range objects {
		values = append(values, object.Object.Object)
	}
	return Field{name: name, value: values, err: err}
}

// SetObject returns a field that holds a Go object. Typed objects seldom carry their kind, which is
// then the one that has their type's name. A status that is all zero counts as none.
func SetObject(name string, object runtime.Object, catalog *kube.Catalog) Field {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return Field{name: name, err: err}
	}
	converted, goType := &kube.Object{Object: maps.Clone(fields)}, reflect.TypeOf(object).Elem()
	if converted.GetKind() == "" {
		resource, err := catalog.Resolve(goType.Name())
		if err != nil {
			return Field{name: name, err: fmt.Errorf("the %s has no TypeMeta, and %w", goType, err)}
		}
		converted.SetAPIVersion(resource.APIVersion())
		converted.SetKind(resource.Kind)
	}
	if goType.Kind() == reflect.Struct {
		if status := reflect.ValueOf(object).Elem().FieldByName("Status"); status.IsValid() && status.IsZero() {
			delete(converted.Object, "status")
		}
	}
	return Set(name, converted.Object)
}

// Parse returns the step that a verb and its fields spell, placed at the Go call.
func Parse(at scenario.Position, verb string, fields ...Field) (scenario.Step, error) {
	body := map[string]any{}
	for _, field := range fields {
		if _, repeated := body[field.name]; repeated {
			field.err = errors.New("it is given twice")
		}
		if field.err != nil {
			return scenario.Step{}, fmt.Errorf("%s: %w", field.name, field.err)
		}
		body[field.name] = field.value
	}
	// Some steps make sense only after one that acts.
	document, err := json.Marshal(map[string]any{
		"apiVersion": scenario.APIVersion, "kind": "Scenario", "name": verb, "controller": "any",
		"steps": []any{map[string]any{"wait": "1s"}, map[string]any{verb: body}},
	})
	if err != nil {
		return scenario.Step{}, err
	}
	parsed, err := scenario.Parse(at.File, document)
	if err != nil {
		return scenario.Step{}, yamlfile.WithoutPlaces(err)
	}
	step := parsed[0].Steps[1]
	relocate(reflect.ValueOf(&step).Elem(), at)
	return step, nil
}

// relocate sets every position in a step.
func relocate(value reflect.Value, at scenario.Position) {
	switch {
	case value.Type() == reflect.TypeOf(at):
		value.Set(reflect.ValueOf(at))
	case value.Type() == reflect.TypeFor[*yamlfile.Node]():
		value.SetZero()
	case value.Kind() == reflect.Pointer && !value.IsNil():
		relocate(value.Elem(), at)
	case value.Type() == reflect.TypeFor[scenario.Verb]():
		verb := reflect.New(value.Elem().Type()).Elem()
		verb.Set(value.Elem())
		relocate(verb, at)
		value.Set(verb)
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			relocate(value.Index(i), at)
		}
	case value.Kind() == reflect.Struct:
		for _, field := range value.Fields() {
			if field.CanSet() {
				relocate(field, at)
			}
		}
	}
}
