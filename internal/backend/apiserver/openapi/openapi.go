// Package openapi describes served kinds as far as kubectl needs: to learn that the server
// validates fields, to compute the patches of apply, and to explain.
package openapi

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

type object = map[string]any

const (
	indexPath    = "/openapi/v3"
	kindMarker   = "x-kubernetes-group-version-kind"
	v2ProtobufIn = "application/com.github.proto-openapi.spec.v2"
)

// Get returns the document at a path, or a nil body.
func Get(kinds []*strategy.Kind, path, accept string) (contentType string, body []byte) {
	var document any
	switch {
	case path == "/openapi/v2" && strings.Contains(accept, v2ProtobufIn):
		// kubectl asks for this before it applies a List. With no definitions it leaves
		// validation to the server. Field 1 is the version of the format.
		return v2ProtobufIn + ".v1.0+protobuf", protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), "2.0")
	case path == indexPath:
		paths := object{}
		for _, kind := range kinds {
			paths[prefix(kind)[1:]] = object{"serverRelativeURL": indexPath + prefix(kind)}
		}
		document = object{"paths": paths}
	default:
		if document = describe(kinds, strings.TrimPrefix(path, indexPath)); document == nil {
			return "", nil
		}
	}
	body, _ = json.Marshal(document) // It holds only maps, strings and schemas that were JSON.
	return "application/json", body
}

func prefix(kind *strategy.Kind) string {
	if kind.Group == "" {
		return "/api/" + kind.Version
	}
	return "/apis/" + kind.APIVersion()
}

// describe returns the document of one group and version, or nil.
func describe(kinds []*strategy.Kind, wanted string) any {
	paths, defined := object{}, schemas{}
	for _, kind := range kinds {
		if prefix(kind) != wanted {
			continue
		}
		name := object{"group": kind.Group, "version": kind.Version, "kind": kind.Kind}
		defined.ofKind(kind)[kindMarker] = []any{name}
		collection := wanted + "/" + kind.Plural
		if kind.Namespaced {
			collection = wanted + "/namespaces/{namespace}/" + kind.Plural
		}
		patches := object{string(types.JSONPatchType): object{}, string(types.MergePatchType): object{}, string(types.ApplyPatchType): object{}}
		if !kind.IsCustom() {
			patches[string(types.StrategicMergePatchType)] = object{}
		}
		paths[collection] = object{"post": operation(name, http.MethodPost, object{"*/*": object{}})}
		paths[collection+"/{name}"] = object{"patch": operation(name, http.MethodPatch, patches)}
	}
	if len(paths) == 0 {
		return nil
	}
	return object{"openapi": "3.0.0", "info": object{"title": "Kubernetes", "version": "unversioned"}, "paths": paths, "components": object{"schemas": defined}}
}

func operation(kind object, method string, content object) object {
	var parameters []any
	for _, name := range []string{"dryRun", "fieldManager", "fieldValidation"} {
		parameters = append(parameters, object{"name": name, "in": "query", "schema": object{"type": "string"}})
	}
	return object{
		kindMarker: kind, "x-kubernetes-action": strings.ToLower(method), "parameters": parameters,
		"requestBody": object{"content": content}, "responses": object{"200": object{"description": "OK"}},
	}
}

// schemas holds definitions by name.
type schemas map[string]object

func (s schemas) ofKind(kind *strategy.Kind) object {
	if !kind.IsCustom() {
		return s[s.define(reflect.TypeOf(kind.New()).Elem())]
	}
	schema := object{}
	if kind.OpenAPI != nil {
		encoded, _ := json.Marshal(kind.OpenAPI) // It was JSON.
		_ = json.Unmarshal(encoded, &schema)
	}
	properties, _ := schema["properties"].(object)
	if properties == nil {
		properties = object{}
	}
	meta := reflect.TypeOf(strategy.Meta(kind.New()))
	properties["apiVersion"], properties["kind"], properties["metadata"] = object{"type": "string"}, object{"type": "string"}, s.refer(meta)
	schema["properties"] = properties
	s[kind.Group+"."+kind.Version+"."+kind.Kind] = schema
	return schema
}

// refer returns the schema of a field of a Go type.
func (s schemas) refer(goType reflect.Type) object {
	switch kind := goType.Kind(); {
	case kind == reflect.Pointer:
		return s.refer(goType.Elem())
	case kind == reflect.Struct:
		return object{"allOf": []any{object{"$ref": "#/components/schemas/" + s.define(goType)}}}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": s.refer(goType.Elem())}
	case kind == reflect.Slice && goType.Elem().Kind() != reflect.Uint8:
		return object{"type": "array", "items": s.refer(goType.Elem())}
	case kind == reflect.String || kind == reflect.Slice:
		return object{"type": "string"}
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case kind == reflect.Float64:
		return object{"type": "number"}
	default:
		return object{"type": "integer"}
	}
}

func (s schemas) define(goType reflect.Type) (name string) {
	value := reflect.New(goType).Interface()
	name = strings.ReplaceAll(goType.PkgPath(), "/", ".") + "." + goType.Name()
	if named, hasName := value.(interface{ OpenAPIModelName() string }); hasName {
		name = named.OpenAPIModelName()
	}
	if s[name] != nil {
		return name
	}
	schema := object{"type": "object", "description": docs(goType)[""]}
	s[name] = schema
	if scalar, isScalar := value.(interface{ OpenAPISchemaType() []string }); isScalar && len(scalar.OpenAPISchemaType()) > 0 {
		schema["type"] = scalar.OpenAPISchemaType()[0]
	} else if _, isOpaque := value.(json.Marshaler); !isOpaque {
		properties := object{}
		s.addFields(properties, goType)
		schema["properties"] = properties
	}
	return name
}

func (s schemas) addFields(properties object, goType reflect.Type) {
	for field := range goType.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			s.addFields(properties, field.Type)
		}
		if name == "" || name == "-" {
			continue
		}
		property := s.refer(field.Type)
		property["description"] = docs(goType)[name]
		for tag, marker := range map[string]string{"patchStrategy": "x-kubernetes-patch-strategy", "patchMergeKey": "x-kubernetes-patch-merge-key"} {
			if value := field.Tag.Get(tag); value != "" {
				property[marker] = value
			}
		}
		properties[name] = property
	}
}

func docs(goType reflect.Type) map[string]string {
	if documented, hasDocs := reflect.New(goType).Interface().(interface{ SwaggerDoc() map[string]string }); hasDocs {
		return documented.SwaggerDoc()
	}
	return nil
}
