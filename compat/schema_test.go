package compat

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"
)

func decode[T any](text []byte) (value T) {
	check(yaml.Unmarshal(text, &value))
	return value
}

func TestTheSchemaAcceptsWhatItDid(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release string) {
		released := decode[schema](must(os.ReadFile(filepath.Join(release, "operator/.rehearse/schema.json"))))
		failOn(t, narrowings(released, decode[schema]([]byte(in(".", "schema").exits(t, 0).stdout)), false))
	})
}

type crd struct {
	Metadata struct{ Name string }
	Spec     struct {
		Scope    string
		Names    map[string]any
		Versions []struct {
			Name         string
			Served       bool
			Subresources map[string]any
			Schema       struct{ OpenAPIV3Schema schema }
		}
	}
}

func shippedCRDs() []string {
	return must(filepath.Glob(source + "/controllers/*/config/crd/bases/*.yaml"))
}

// listCRDs returns the features of CRDs, and the schema of each version that is served.
func listCRDs(files []string) (listing, map[string]schema) {
	features, schemas := listing{}, map[string]schema{}
	for _, file := range files {
		read := decode[crd](must(os.ReadFile(file)))
		features.add(read.Metadata.Name, "scope %s", read.Spec.Scope)
		for sort, names := range read.Spec.Names {
			for _, name := range asList(names) {
				features.add(read.Metadata.Name, "%s %s", sort, name)
			}
		}
		for _, version := range read.Spec.Versions {
			if name := read.Metadata.Name + "/" + version.Name; version.Served {
				features.add(name, "served")
				schemas[name] = version.Schema.OpenAPIV3Schema
				for subresource := range version.Subresources {
					features.add(name, "subresource %s", subresource)
				}
			}
		}
	}
	return features, schemas
}

func TestTheCRDsAcceptWhatTheyDid(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release string) {
		released, before := listCRDs(must(filepath.Glob(filepath.Join(release, "crds/*.yaml"))))
		if len(before) == 0 {
			t.Fatal("no CRD is recorded")
		}
		today, after := listCRDs(shippedCRDs())
		breaks := released.lostIn(today)
		for name := range before {
			for _, narrowing := range narrowings(before[name], after[name], true) {
				breaks = append(breaks, name+" "+narrowing)
			}
		}
		failOn(t, breaks)
	})
}

func TestNarrowingsOfASchemaAreToldFromOtherChanges(t *testing.T) {
	const sample = `
$ref: "#/definitions/file"
definitions:
  file:
    type: object
    required: [name]
    additionalProperties: false
    properties:
      name: {type: [string, number], description: what it is called}
      do: {enum: [error, delay]}
      within: {type: string, pattern: "^[0-9]+(s|m)$"}
      times: {type: integer, minimum: 0}
      labels: {type: object}
      parts: {anyOf: [{type: array, items: {$ref: "#/definitions/file"}}, {type: boolean}, {type: "null"}]}
`
	for name, tc := range map[string]struct {
		edits []string
		want  string
	}{
		"a definition is renamed":  {[]string{"file", "document", "what it is called", "its name"}, ""},
		"a field is added":         {[]string{"      do:", "      note: {type: string}\n      do:"}, ""},
		"more is taken":            {[]string{"delay]", "delay, crash]", "s|m", "h|m|s", "integer, minimum: 0", "number", "[name]", "[]"}, ""},
		"a choice becomes text":    {[]string{"enum: [error, delay]", "type: string, pattern: '^[a-z]+$'"}, ""},
		"a null is refused":        {[]string{`, {type: "null"}`, ""}, ""},
		"a field goes":             {[]string{"times:", "count:"}, "has the field times"},
		"a value goes":             {[]string{"error, delay", "error"}, `.do: takes "delay"`},
		"a type goes":              {[]string{"[string, number]", "string"}, ".name: takes the type number"},
		"an alternative goes":      {[]string{", {type: boolean}", ""}, ".parts: takes the type boolean"},
		"a field is required":      {[]string{"[name]", "[name, do]"}, "needs no do"},
		"a pattern is narrowed":    {[]string{"s|m", "s"}, `.within: takes "0m"`},
		"a limit is raised":        {[]string{"minimum: 0", "minimum: 1"}, ".times: has no minimum of 1"},
		"a limit appears":          {[]string{"type: array", "type: array, maxItems: 9"}, ".parts: has no maxItems of 9"},
		"a map is closed":          {[]string{"{type: object}", "{type: object, additionalProperties: false}"}, ".labels.*: takes any type"},
		"text becomes a choice":    {[]string{"type: [string, number]", "enum: [a, 1]"}, ".name: takes the type string"},
		"an unknown keyword comes": {[]string{"type: array", "type: array, uniqueItems: true"}, ".parts: has no uniqueItems"},
	} {
		t.Run(name, func(t *testing.T) {
			wantBreak(t, narrowings(decode[schema]([]byte(sample)), decode[schema]([]byte(edited(t, sample, tc.edits...))), false), tc.want)
		})
	}
}
