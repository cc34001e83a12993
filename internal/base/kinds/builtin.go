package kinds

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The schemas of built-in kinds come from their Go types. That costs microseconds for the kinds
// in use, where parsing client-go's schema of all kinds would slow the start of every process.
var goTypes struct {
	sync.Mutex
	schemas map[reflect.Type]*Schema
}

func ofGoType(goType reflect.Type) *Schema {
	goTypes.Lock()
	defer goTypes.Unlock()
	if goTypes.schemas == nil {
		goTypes.schemas = map[reflect.Type]*Schema{
			reflect.TypeFor[resource.Quantity]():  {Type: Quantity, AlwaysText: true},
			reflect.TypeFor[intstr.IntOrString](): {Type: IntOrString},
			reflect.TypeFor[metav1.Time]():        {Type: String},
			reflect.TypeFor[metav1.MicroTime]():   {Type: String},
			reflect.TypeFor[metav1.Duration]():    {Type: String},
			reflect.TypeFor[[]byte]():             {Type: String},
		}
	}
	return describe(goType)
}

func describe(goType reflect.Type) *Schema {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if known := goTypes.schemas[goType]; known != nil {
		return known
	}
	schema := &Schema{}
	goTypes.schemas[goType] = schema
	if reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Marshaler]()) {
		return schema
	}
	switch goType.Kind() {
	case reflect.Struct:
		schema.Type, schema.Fields = Object, map[string]Field{}
		addFields(schema, goType)
	case reflect.Map:
		schema.Type = Map
		schema.Element = describe(goType.Elem())
	case reflect.Slice:
		schema.Type = List
		schema.Element = describe(goType.Elem())
	case reflect.String:
		schema.Type, schema.Enum = String, enums[goType.Name()]
	case reflect.Bool:
		schema.Type = Boolean
	case reflect.Int, reflect.Int32, reflect.Int64:
		schema.Type = Integer
	case reflect.Float32, reflect.Float64:
		schema.Type = Number
	}
	return schema
}

func addFields(schema *Schema, goType reflect.Type) {
	for goField := range goType.Fields() {
		name, options, _ := strings.Cut(goField.Tag.Get("json"), ",")
		if name == "" && goField.Anonymous {
			addFields(schema, goField.Type)
		}
		if name == "" || name == "-" {
			continue
		}
		field := Field{Schema: describe(goField.Type)}
		switch goField.Type.Kind() {
		case reflect.Pointer:
		case reflect.Struct:
			field.Always = !strings.Contains(options, "omitzero")
		default:
			field.OmitsZero = strings.Contains(options, "omitempty")
		}
		if goField.Type.Kind() == reflect.Slice && goField.Type.Elem().Kind() != reflect.Uint8 {
			field.Schema = listOf(goType.Name()+"."+name, goField)
		}
		schema.Fields[name] = field
	}
}

func listOf(qualifiedName string, goField reflect.StructField) *Schema {
	list := &Schema{Type: List, Element: describe(goField.Type.Elem()), Keys: untaggedKeys[qualifiedName]}
	if key := goField.Tag.Get("patchMergeKey"); key != "" && list.Keys == nil {
		list.Keys = []string{key}
	}
	list.Set = list.Keys == nil && goField.Tag.Get("patchStrategy") == "merge"
	return list
}

// enums are the values of the Go types that say what state an object is in.
var enums = map[string][]string{
	"ConditionStatus":            {"True", "False", "Unknown"},
	"PodPhase":                   {"Pending", "Running", "Succeeded", "Failed", "Unknown"},
	"NamespacePhase":             {"Active", "Terminating"},
	"PersistentVolumeClaimPhase": {"Pending", "Bound", "Lost"},
}

// untaggedKeys are the keys of lists that the API declares in comments, and not, or not in full,
// in struct tags.
var untaggedKeys = map[string][]string{
	"Container.ports":                     {"containerPort", "protocol"},
	"EphemeralContainerCommon.ports":      {"containerPort", "protocol"},
	"ServiceSpec.ports":                   {"port", "protocol"},
	"PodSpec.topologySpreadConstraints":   {"topologyKey", "whenUnsatisfiable"},
	"ResourceStatus.resources":            {"resourceID"},
	"ResourceClaimStatus.devices":         {"driver", "device", "pool", "shareID"},
	"PodStatus.volumeHealth":              {"name"},
	"PodVolumeHealth.healthConditions":    {"status", "reason"},
	"VolumeHealthStatus.healthConditions": {"status", "reason"},
	"ResourceRequirements.claims":         {"name"},
}
