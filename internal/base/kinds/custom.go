package kinds

import (
	"encoding/json"
	"reflect"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var openAPITypes = map[string]Type{"string": String, "integer": Integer, "number": Number, "boolean": Boolean}

// ofResource describes a whole object, which has its heading whatever the CRD says.
func ofResource(props *apiextensionsv1.JSONSchemaProps) *Schema {
	schema := &Schema{Type: Object, Fields: map[string]Field{}, Open: isOpen(props)}
	for name, property := range props.Properties {
		schema.Fields[name] = Field{Schema: ofProps(&property, name == "status")}
	}
	schema.Fields["apiVersion"] = Field{Schema: &Schema{Type: String}}
	schema.Fields["kind"] = Field{Schema: &Schema{Type: String}}
	schema.Fields["metadata"] = Field{Schema: ofGoType(reflect.TypeFor[metav1.ObjectMeta]())}
	return schema
}

func isOpen(props *apiextensionsv1.JSONSchemaProps) bool {
	others := props.AdditionalProperties
	return props.XPreserveUnknownFields != nil && *props.XPreserveUnknownFields || others != nil && others.Allows
}

// ofProps takes the fields of a status to omit their zeros, as controllers' types nearly always
// do. A CRD cannot say so, and in a spec an absent field often means something else than zero.
func ofProps(props *apiextensionsv1.JSONSchemaProps, inStatus bool) *Schema {
	switch {
	case props.XEmbeddedResource:
		return ofResource(props)
	case props.XIntOrString && strings.Contains(props.Pattern, "[KMGTPE]i"): // as controller-gen marks a quantity
		return &Schema{Type: Quantity}
	case props.XIntOrString:
		return &Schema{Type: IntOrString}
	case props.Type == "array":
		list := &Schema{Type: List, Keys: props.XListMapKeys, Set: props.XListType != nil && *props.XListType == "set"}
		if props.Items != nil && props.Items.Schema != nil {
			list.Element = ofProps(props.Items.Schema, inStatus)
		}
		return list
	case props.Type == "string":
		text := &Schema{Type: String}
		for _, choice := range props.Enum {
			var value string
			if json.Unmarshal(choice.Raw, &value) == nil {
				text.Enum = append(text.Enum, value)
			}
		}
		return text
	case props.Type != "object":
		return &Schema{Type: openAPITypes[props.Type]}
	case props.AdditionalProperties != nil && props.AdditionalProperties.Schema != nil:
		return &Schema{Type: Map, Element: ofProps(props.AdditionalProperties.Schema, inStatus)}
	}
	object := &Schema{Type: Object, Fields: make(map[string]Field, len(props.Properties)), Open: isOpen(props)}
	for name, property := range props.Properties {
		object.Fields[name] = Field{Schema: ofProps(&property, inStatus), OmitsZero: inStatus}
	}
	return object
}
