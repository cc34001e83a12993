package strategy

import (
	"flag"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extensions "k8s.io/apiextensions-apiserver/pkg/client/applyconfiguration"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/applyconfigurations"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
)

var update = flag.Bool("update", false, "rewrite merge_schemas.txt")

func TestMergeSchemasAreCurrent(t *testing.T) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Pod{})
	scheme.AddKnownTypes(apiextensionsv1.SchemeGroupVersion, &apiextensionsv1.CustomResourceDefinition{})
	stable, unstable := map[string]smdschema.Atom{}, regexp.MustCompile(`\.v\d+(alpha|beta)`)
	collect := func(converter managedfields.TypeConverter, kind *Kind) {
		value, err := converter.ObjectToTyped(kind.New())
		if err != nil {
			t.Fatal(err)
		}
		for _, def := range value.Schema().Types {
			if !unstable.MatchString(def.Name) {
				stable[def.Name] = def.Atom
			}
		}
	}
	collect(extensions.NewTypeConverter(scheme), Typed(apiextensionsv1.SchemeGroupVersion, "", Rules[*apiextensionsv1.CustomResourceDefinition]{}))
	collect(applyconfigurations.NewTypeConverter(scheme), Typed(corev1.SchemeGroupVersion, "", Rules[*corev1.Pod]{}))

	var want strings.Builder
	for _, name := range slices.Sorted(maps.Keys(stable)) {
		want.WriteString(name + " " + oneLine(t, stable[name]) + "\n")
	}
	if *update {
		if err := os.WriteFile("merge_schemas.txt", []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	if mergeSchemas != want.String() {
		t.Fatal("merge_schemas.txt is stale; run go generate")
	}
	for name, atom := range stable {
		var read smdschema.Atom
		if err := yaml.Unmarshal([]byte(definitions()[name]), &read); err != nil || oneLine(t, read) != oneLine(t, atom) {
			t.Errorf("%s is read back as %s (%v)", name, oneLine(t, read), err)
		}
	}
}

func oneLine(t *testing.T, atom smdschema.Atom) string {
	encoded, err := yaml.Marshal(atom)
	if err == nil {
		encoded, err = utilyaml.ToJSON(encoded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}
