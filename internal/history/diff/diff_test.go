package diff_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history/diff"
)

func parse(t *testing.T, text string) *kube.Object {
	t.Helper()
	object := &kube.Object{}
	if err := yaml.Unmarshal([]byte("---\n"+text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestObjects(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"what every write moves": {`{metadata: {resourceVersion: "1", generation: 1}}`, `{metadata: {resourceVersion: "2", generation: 2}}`, nil},
		"a changed, an added and a removed field": {`{spec: {a: 1, b: x}}`, `{spec: {a: 2, c: true}}`,
			[]string{`spec.a: 1 > 2`, `spec.b: "x" > `, `spec.c:  > true`}},
		"a new map, by its leaves": {`{spec: {}}`, `{spec: {}, status: {seen: "<now>"}}`, []string{`status.seen:  > "<now>"`}},
		"a new empty map":          {`{spec: {}}`, `{spec: {emptyDir: {}}}`, []string{`spec.emptyDir:  > {}`}},
		"a name with dots":         {`{metadata: {labels: {a.b/c: "1"}}}`, `{metadata: {}}`, []string{`metadata.labels["a.b/c"]: "1" > `}},
		"an insertion in a keyed list": {`{env: [{name: b}]}`, `{env: [{name: a}, {name: b}]}`,
			[]string{`env[name=a].name:  > "a"`}},
		"a keyed list in another order": {`{env: [{name: a}, {name: b}]}`, `{env: [{name: b}, {name: a}]}`,
			[]string{`env: ["a","b"] > ["b","a"]`}},
		"a plain list":       {`{args: [a, b]}`, `{args: [a, c, d]}`, []string{`args[1]: "b" > "c"`, `args[2]:  > "d"`}},
		"a change of type":   {`{port: {a: 1}}`, `{port: 80}`, []string{`port: {"a":1} > 80`}},
		"field owners alone": {`{metadata: {managedFields: [a]}}`, `{metadata: {managedFields: [b]}}`, []string{`metadata.managedFields: "(field owners)" > "(other field owners)"`}},
		"a Secret": {
			`{apiVersion: v1, kind: Secret, data: {a: b2xk, b: b2xk}, type: one}`,
			`{apiVersion: v1, kind: Secret, data: {a: bmV3}, metadata: {annotations: {copy: bmV3}}, type: two}`,
			[]string{`data.a: "(hidden)" > "(hidden, and different)"`, `data.b: "(hidden)" > `, `metadata.annotations.copy:  > "(hidden)"`, `type: "one" > "two"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, d := range diff.Objects(parse(t, c.before), parse(t, c.after)) {
				got = append(got, d.Path+": "+d.Want+" > "+d.Got)
			}
			if difference := cmp.Diff(c.want, got); difference != "" {
				t.Error(difference)
			}
		})
	}
}

func TestCovers(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{"status", "status.lastSeen", true},
		{"status.last", "status.lastSeen", false},
		{"status.lastSeen", "status", false},
		{".status.conditions", "status.conditions[type=Ready].reason", true},
		{"status.conditions[*].reason", "status.conditions[type=Ready].reason", true},
		{"status.conditions[*].reason", "status.conditions[type=Ready].status", false},
		{"metadata.labels.a.b/c", `metadata.labels["a.b/c"]`, true},
		{"metadata.labels['a.b/c']", `metadata.labels["a.b/c"]`, true},
		{"metadata.labels.a", `metadata.labels["a.b/c"]`, false},
		{"metadata.*", `metadata["a.b"].c`, true},
	} {
		if got := diff.Covers(c.pattern, c.path); got != c.want {
			t.Errorf("Covers(%q, %q) = %v", c.pattern, c.path, got)
		}
	}
}

func TestCommonFindsTheSharedField(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-c."\[\] =]{1,4}`).Filter(func(name string) bool { return !strings.Contains(name, "*") })
		shared := "spec"
		for _, part := range rapid.SliceOfN(name, 0, 3).Draw(t, "shared") {
			shared = diff.Field(shared, part)
		}
		paths := []string{diff.Field(diff.Field(shared, "x"), name.Draw(t, "leaf")), diff.Index(shared, 0)}
		if got := diff.Common(paths); got != shared || !slices.Contains(diff.Ancestors(paths[0]), shared) {
			t.Fatalf("Common(%q) = %q, want %q", paths, got, shared)
		}
	})
}
