package strategy

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// mergeSchemas is client-go's merge schema with one type on a line. client-go parses all of its own
// at first use, which would be most of a process's start-up; this is parsed only as far as needed.
//
//go:generate go test -run TestMergeSchemasAreCurrent -update
//go:embed merge_schemas.txt
var mergeSchemas string

var definitions = sync.OnceValue(func() map[string]string {
	byName := map[string]string{}
	for line := range strings.Lines(mergeSchemas) {
		name, definition, _ := strings.Cut(line, " ")
		byName[name] = definition
	}
	return byName
})

// typesOf returns a named type and all that it refers to.
func typesOf(root string) []smdschema.TypeDef {
	var types []smdschema.TypeDef
	for names := []string{root}; len(types) < len(names); {
		name := names[len(types)]
		parsed := smdschema.TypeDef{Name: name}
		if err := yaml.Unmarshal([]byte(definitions()[name]), &parsed.Atom); err != nil {
			panic("merge_schemas.txt: " + name + ": " + err.Error())
		}
		types = append(types, parsed)
		for _, after := range strings.Split(definitions()[name], `"namedType":"`)[1:] {
			if referred, _, _ := strings.Cut(after, `"`); !slices.Contains(names, referred) {
				names = append(names, referred)
			}
		}
	}
	return types
}

func schemaOf(object Object) typed.ParseableType {
	name := object.(interface{ OpenAPIModelName() string }).OpenAPIModelName()
	if definitions()[name] == "" {
		return typed.DeducedParseableType
	}
	parser := typed.Parser{Schema: smdschema.Schema{Types: typesOf(name)}}
	return parser.Type(name)
}

// MetadataTypes returns the merge schema of ObjectMeta, and of the types within it.
func MetadataTypes() []smdschema.TypeDef { return typesOf(metav1.ObjectMeta{}.OpenAPIModelName()) }
