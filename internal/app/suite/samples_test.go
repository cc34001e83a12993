package suite

import (
	"strings"
	"testing"
)

const storeCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: stores.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Store, plural: stores}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {version: {type: string}}}}}}}]}}`

func inShop(t *testing.T, setting string) {
	inFolder(t, map[string]string{
		"rehearse.yaml": "apiVersion: rehearse/v1\nkind: Project\ncontrollers:\n  shop:\n    command: [manager]\n    crds: [crd.yaml]\n    " + setting + "\n",
		"crd.yaml":      storeCRD, "scenarios/s.yaml": story("one", "shop", ""), "empty/README.md": "",
		"config/samples/usual.yaml": "{apiVersion: example.com/v1, kind: Store, metadata: {name: usual}}", "config/samples/broken.yaml": "{",
		"examples/own.yaml": "{apiVersion: example.com/v1, kind: Store, metadata: {name: own}}",
	})
}

func TestSamplesComeFromKubebuildersFolderUnlessOthersAreNamed(t *testing.T) {
	for setting, want := range map[string]string{"": "usual", "samples: [examples]": "own"} {
		inShop(t, setting)
		suite := load(t, Config{Paths: []string{"scenarios"}})
		if samples := suite.Groups[0].Samples(suite.Scenarios[0]); len(samples) != 1 || samples[0].GetName() != want {
			t.Errorf("with %q the samples are %v", setting, samples)
		}
	}
}

func TestAMistakeInFieldsOrSamplesHasItsPlace(t *testing.T) {
	for setting, want := range map[string]string{
		"fields: [{path: spec.version}]":                          "either skip: true or values",
		"fields: [{path: spec.version, skip: true, values: [a]}]": "either skip: true or values",
		"fields: [{path: version, skip: true}]":                   "as in spec.version",
		"fields: [{path: spec.verison, skip: true}]":              "version",
		"fields: [{kind: Stor, path: spec.version, skip: true}]":  "Store",
		"samples: [missing]":                                      "missing",
		"samples: [empty]":                                        "empty",
		"samples: [config/samples]":                               "broken.yaml",
	} {
		inShop(t, setting)
		_, err := Load(t.Context(), Config{Paths: []string{"scenarios"}})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "rehearse.yaml:7:") && !strings.Contains(err.Error(), "broken.yaml:1") {
			t.Errorf("%s gives: %v", setting, err)
		}
	}
}
