package strategy

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

func schemaOf(object Object) typed.ParseableType {
	value, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(object)
	if err != nil {
		return typed.DeducedParseableType
	}
	return typed.ParseableType{Schema: value.Schema(), TypeRef: value.TypeRef()}
}

// MetadataTypes returns the merge schema of ObjectMeta, and of the types within it.
func MetadataTypes() []smdschema.TypeDef {
	all := schemaOf(&corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}}).Schema.Types
	return slices.DeleteFunc(slices.Clone(all), func(def smdschema.TypeDef) bool {
		return !strings.HasPrefix(def.Name, "io.k8s.apimachinery.")
	})
}
