package custom

import (
	"fmt"
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// mergeSchema derives the schema of server-side apply. Like the real server, it falls back on
// deducing one from each object.
func mergeSchema(structural *structuralschema.Structural) typed.ParseableType {
	const root = "custom"
	model := structural.ToKubeOpenAPI()
	addStandardFields(model, true)
	converted, err := schemaconv.ToSchemaFromOpenAPI(map[string]*spec.Schema{root: model}, false)
	if err != nil {
		return typed.DeducedParseableType
	}
	var inner []smdschema.TypeDef
	for _, defined := range converted.Types {
		nameInnerTypes(defined.Atom, &inner)
	}
	parser := typed.Parser{Schema: smdschema.Schema{Types: slices.Concat(converted.Types, inner, strategy.MetadataTypes())}}
	return parser.Type(root)
}

// nameInnerTypes moves the maps that an atom has inline to named. At each level of a write the library compares
// two types as far down as the next name, which in a large CRD costs more than the write.
func nameInnerTypes(atom smdschema.Atom, named *[]smdschema.TypeDef) {
	var inner []*smdschema.TypeRef
	if atom.List != nil {
		inner = append(inner, &atom.List.ElementType)
	}
	if atom.Map != nil {
		inner = append(inner, &atom.Map.ElementType)
		for i := range atom.Fields {
			inner = append(inner, &atom.Fields[i].Type)
		}
	}
	for _, ref := range inner {
		if nameInnerTypes(ref.Inlined, named); ref.Inlined.Map != nil {
			name := fmt.Sprint("inner", len(*named))
			*named = append(*named, smdschema.TypeDef{Name: name, Atom: ref.Inlined})
			ref.NamedType, ref.Inlined = &name, smdschema.Atom{}
		}
	}
}

// addStandardFields gives the root, and each embedded resource, apiVersion, kind and metadata.
func addStandardFields(model *spec.Schema, isRoot bool) {
	for name, property := range model.Properties {
		addStandardFields(&property, false)
		model.Properties[name] = property
	}
	if model.Items != nil && model.Items.Schema != nil {
		addStandardFields(model.Items.Schema, false)
	}
	if model.AdditionalProperties != nil && model.AdditionalProperties.Schema != nil {
		addStandardFields(model.AdditionalProperties.Schema, false)
	}
	if embedded, _ := model.Extensions.GetBool("x-kubernetes-embedded-resource"); embedded || isRoot {
		model.SetProperty("apiVersion", *spec.StringProperty())
		model.SetProperty("kind", *spec.StringProperty())
		model.SetProperty("metadata", *spec.RefSchema("#/components/schemas/" + metav1.ObjectMeta{}.OpenAPIModelName()))
	}
}
