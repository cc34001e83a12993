package scaffold

import (
	"cmp"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/base/kube"
)

const sampleText = "sample"

// formatted holds a valid text for each format that sampleText does not satisfy.
var formatted = map[string]string{
	"date-time": "2030-01-01T00:00:00Z", "date": "2030-01-01", "duration": "1m", "byte": "c2FtcGxl", "uri": "https://example.com",
	"email": "user@example.com", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "cidr": "192.0.2.0/24", "uuid": "00000000-0000-4000-8000-000000000001",
}

// versionOf returns the served version of that name, or with no name the stored one or else any.
func versionOf(definition *apiextensionsv1.CustomResourceDefinition, name string) (found *apiextensionsv1.CustomResourceDefinitionVersion) {
	for i, version := range definition.Spec.Versions {
		if version.Served && (version.Name == name || name == "" && (version.Storage || found == nil)) {
			found = &definition.Spec.Versions[i]
		}
	}
	return found
}

// smallestObject returns an object with only what its CRD requires, or nil if no version is served.
func smallestObject(definition *apiextensionsv1.CustomResourceDefinition) *kube.Object {
	version := versionOf(definition, "")
	if version == nil {
		return nil
	}
	object := &kube.Object{}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: definition.Spec.Group, Version: version.Name, Kind: definition.Spec.Names.Kind})
	object.SetName(sampleText)
	if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
		root := version.Schema.OpenAPIV3Schema
		if spec, has := root.Properties["spec"]; has {
			object.Object["spec"] = completed(nil, &spec)
		}
		completed(object.Object, root)
	}
	return object
}

// completed adds to a value, in place, what its schema requires. For nil it makes the smallest value.
func completed(value any, of *apiextensionsv1.JSONSchemaProps) any {
	if of == nil {
		return value
	}
	if value == nil {
		value = smallestValue(of)
	}
	switch value := value.(type) {
	case map[string]any:
		for name, property := range of.Properties {
			if value[name] != nil || slices.Contains(of.Required, name) && property.Default == nil {
				value[name] = completed(value[name], &property)
			}
		}
	case []any:
		for i := range value {
			if of.Items != nil {
				value[i] = completed(value[i], of.Items.Schema)
			}
		}
	}
	return value
}

func smallestValue(of *apiextensionsv1.JSONSchemaProps) any {
	for _, choice := range of.Enum {
		var value any
		if utiljson.Unmarshal(choice.Raw, &value) == nil && value != nil && value != "" {
			return value
		}
	}
	switch {
	case of.Type == "boolean":
		return false
	case of.Type == "integer" || of.Type == "number" || of.XIntOrString:
		lowest := math.Ceil(ptr.Deref(of.Minimum, 1)) + float64(points(1, of.ExclusiveMinimum))
		return int64(min(max(lowest, 1), ptr.Deref(of.Maximum, math.MaxInt32)))
	case of.Type == "array" && of.Items != nil && of.Items.Schema != nil:
		// One item, since a list that must be given is seldom of use when it is empty.
		return make([]any, min(max(ptr.Deref(of.MinItems, 1), 1), ptr.Deref(of.MaxItems, 100)))
	case of.Type == "array":
		return []any{}
	case of.Type == "string":
		return smallestText(of)
	}
	return map[string]any{}
}

func smallestText(of *apiextensionsv1.JSONSchemaProps) string {
	text := cmp.Or(formatted[of.Format], sampleText)
	text += strings.Repeat("x", max(int(ptr.Deref(of.MinLength, 0))-len(text), 0))
	text = text[:min(len(text), max(int(ptr.Deref(of.MaxLength, math.MaxInt32)), 0))]
	if matches, err := regexp.MatchString(of.Pattern, text); err != nil || matches {
		return text
	}
	pattern, err := syntax.Parse(of.Pattern, syntax.Perl)
	if err != nil {
		return text
	}
	return shortMatch(pattern)
}

// shortMatch returns a short text that a pattern matches.
func shortMatch(pattern *syntax.Regexp) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpCharClass:
		for _, plain := range "a1A" {
			for bounds := range slices.Chunk(pattern.Rune, 2) {
				if bounds[0] <= plain && plain <= bounds[1] {
					return string(plain)
				}
			}
		}
		return string(pattern.Rune[:min(len(pattern.Rune), 1)])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return shortMatch(pattern.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(shortMatch(pattern.Sub[0]), pattern.Min)
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range pattern.Sub {
			text.WriteString(shortMatch(part))
		}
		return text.String()
	}
	return ""
}
