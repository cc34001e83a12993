package match_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func decode[T any](text string) (value T) {
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

func fields(text string) map[string]any { return decode[map[string]any]("--- " + text) }

var known = kinds.New([]*apiextensionsv1.CustomResourceDefinition{new(decode[apiextensionsv1.CustomResourceDefinition](`
spec:
  group: example.com
  names: {kind: Shop}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer}
              ratio: {type: number}
              version: {type: string}
              disk: {x-kubernetes-int-or-string: true, pattern: '^(([KMGTPE]i)|[numkMGTPE])?$'}
              zones: {type: array, items: {type: string}, x-kubernetes-list-type: set}
              extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
              tills:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [id]
                items: {type: object, properties: {id: {type: string}, open: {type: boolean}}}
          status:
            type: object
            properties:
              ready: {type: boolean}
              conditions:
                type: array
                items: {type: object, properties: {type: {type: string}, status: {type: string}}}
`))})

var (
	pod = &kube.Object{Object: fields(`
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app.kubernetes.io/name: web, size: "1000m"}, finalizers: [a, b]}
spec:
  volumes: [{name: tmp, emptyDir: {}}]
  containers:
  - {name: sidecar, image: envoy, resources: {}}
  - name: app
    image: nginx
    args: [x, z, x]
    resources: {limits: {cpu: 500m, memory: 1Gi}}
    ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP, name: dns}]
status: {}
`)}
	shop = &kube.Object{Object: fields(`
apiVersion: example.com/v1
kind: Shop
spec: {ratio: 2, version: "1.0", disk: 1Gi, zones: [a, b], tills: [{id: a}, {id: b, open: true}], extra: {n1: 9007199254740993}}
status: {conditions: [{type: Paused, status: "False"}, {type: Ready, status: "True"}]}
`)}
	newShop = &kube.Object{Object: fields(`{apiVersion: example.com/v1, kind: Shop, spec: {}}`)}
	secret  = &kube.Object{Object: fields(`
apiVersion: v1
kind: Secret
metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}
data: {pass.word: aHVudGVyMg==}
`)}
)

func show(differences []verdict.Difference) string {
	var lines []string
	for _, d := range differences {
		lines = append(lines, fmt.Sprintf("%s: %s != %s", d.Path, d.Want, d.Got))
	}
	return strings.Join(lines, "; ")
}

var matches = []struct {
	got           *kube.Object
	want, differs string
}{
	{pod, `{metadata: {name: api, labels: {app.kubernetes.io/name: x}}}`, `metadata.labels["app.kubernetes.io/name"]: "x" != "web"; metadata.name: "api" != "web"`},

	{pod, `{spec: {containers: [{name: app, image: nginx}]}}`, ``},
	{pod, `{spec: {containers: [{name: app}, {name: sidecar}]}}`, ``},
	{pod, `{spec: {containers: [{image: nginx}]}}`, ``},
	{pod, `{spec: {containers: [{name: app, image: envoy}]}}`, `spec.containers[name=app].image: "envoy" != "nginx"`},
	{pod, `{spec: {containers: [{name: app}, {name: app}]}}`, `spec.containers[name=app]: {"name":"app"} != `},
	{pod, `{spec: {initContainers: [{name: app}]}}`, `spec.initContainers[name=app]: {"name":"app"} != `},
	{pod, `{spec: {containers: [{name: app, ports: [{containerPort: 53}, {containerPort: 53, protocol: TCP}]}]}}`, ``},
	{pod, `{spec: {volumes: []}}`, `spec.volumes: [] != [{"emptyDir":{},"name":"tmp"}]`},
	{shop, `{spec: {tills: [{id: b, open: true}]}, status: {conditions: [{type: Ready, status: "True"}]}}`, ``},
	{shop, `{status: {conditions: [{type: Ready, status: "False"}]}}`, `status.conditions[type=Ready].status: "False" != "True"`},

	{pod, `{spec: {containers: [{name: app, args: [x, z, x]}]}}`, ``},
	{pod, `{spec: {containers: [{name: app, args: [x, z]}]}}`, `spec.containers[name=app].args: ["x","z"] != ["x","z","x"]`},
	{pod, `{spec: {containers: [{name: app, args: [x, x, z]}]}}`, `spec.containers[name=app].args[1]: "x" != "z"; spec.containers[name=app].args[2]: "z" != "x"`},
	{pod, `{spec: {containers: [{name: app, args: {$contains: [z, x, x]}}]}}`, ``},
	{pod, `{metadata: {finalizers: {$contains: [b, b]}}}`, `metadata.finalizers: {"$contains":["b"]} != ["a","b"]`},
	{pod, `{metadata: {finalizers: [b, a]}}`, ``},
	{shop, `{spec: {zones: [b, a]}}`, ``},
	{shop, `{spec: {zones: [b]}}`, `spec.zones: ["b"] != ["a","b"]`},
	{newShop, `{spec: {zones: {$contains: a}}}`, `spec.zones: {"$contains":["a"]} != `},

	{pod, `{metadata: {deletionTimestamp: null, annotations: {a: null}}}`, ``},
	{pod, `{spec: {volumes: [{name: tmp, emptyDir: null}]}}`, `spec.volumes[name=tmp].emptyDir:  != {}`},

	{pod, `{spec: {containers: [{name: app, resources: {limits: {cpu: 0.5, memory: 1024Mi}}}]}}`, ``},
	{pod, `{spec: {containers: [{name: app, resources: {limits: {memory: 1G}}}]}}`, `spec.containers[name=app].resources.limits.memory: "1G" != "1Gi"`},
	{pod, `{metadata: {labels: {size: "1"}}}`, `metadata.labels.size: "1" != "1000m"`},
	{shop, `{spec: {disk: 1073741824, ratio: 2.0}}`, ``},
	{shop, `{spec: {version: "1"}}`, `spec.version: "1" != "1.0"`},
	{shop, `{spec: {extra: {n1: 9007199254740992}}}`, `spec.extra.n1: 9007199254740992 != 9007199254740993`},

	{pod, `{spec: {hostNetwork: false, nodeName: "", tolerations: [], nodeSelector: {}}, metadata: {generation: 0}}`, ``},
	{pod, `{spec: {priority: 0, enableServiceLinks: false}}`, `spec.enableServiceLinks: false != ; spec.priority: 0 != `},
	{pod, `{spec: {os: {name: ""}}}`, `spec.os.name: "" != `},
	{pod, `{metadata: {labels: {other: ""}}}`, `metadata.labels.other: "" != `},
	{shop, `{status: {ready: false}}`, ``},
	{shop, `{status: {ready: true}}`, `status.ready: true != `},
	{newShop, `{status: {ready: false}}`, `status.ready: false != `},
	{newShop, `{spec: {size: 0}}`, `spec.size: 0 != `},
	{pod, `{spec: {volumes: [{name: tmp, emptyDir: {}}], containers: [{name: sidecar, resources: {}}]}}`, ``},
	{pod, `{spec: {volumes: [{name: tmp, secret: {}}]}}`, `spec.volumes[name=tmp].secret: {} != `},
	{pod, `{spec: {containers: [{name: app, resources: {}}]}}`, `spec.containers[name=app].resources: {} != {"limits":{"cpu":"500m","memory":"1Gi"}}`},

	{secret, `{stringData: {pass.word: hunter2, other: null}, data: {pass.word: aHVudGVyMg==}}`, ``},
	{secret, `{stringData: {pass.word: hunter3}}`, `stringData["pass.word"]: "(hidden)" != "(hidden, and different)"`},
	{secret, `{data: null}`, `data:  != {"pass.word":"(hidden)"}`},
	{secret, `{metadata: {annotations: {}}}`, `metadata.annotations: {} != {"kubectl.kubernetes.io/last-applied-configuration":"(hidden)"}`},
}

func TestObject(t *testing.T) {
	for _, c := range matches {
		if err := match.Validate(known, c.got.GroupVersionKind(), fields(c.want)); err != nil {
			t.Errorf("%s: %v", c.want, err)
		}
		if got := show(match.Object(known, fields(c.want), c.got)); got != c.differs {
			t.Errorf("%s\ngot  %s\nwant %s", c.want, got, c.differs)
		}
	}
}

func TestValueHasNoSchemaToExcuseADifference(t *testing.T) {
	got := show(match.Value(fields(`{a: 0, b: 1, c: 1Gi, d: {e: 1}}`), fields(`{b: "1", c: 1024Mi, d: {e: 1, f: 2}}`)))
	if want := `a: 0 != ; b: 1 != "1"; c: "1Gi" != "1024Mi"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestValidate(t *testing.T) {
	for _, c := range []struct {
		of          *kube.Object
		want, error string
	}{
		{pod, `{}`, `an empty match checks nothing`},
		{shop, `{status: {}}`, `an empty status checks nothing`},
		{pod, `{spec: {containers: [{imgae: null}]}}`, `spec.containers[0]: unknown field "imgae"; did you mean "image"?`},
		{shop, `{spec: {tills: {$contains: [{opne: true}]}}}`, `spec.tills[0]: unknown field "opne"; did you mean "open"?`},
		{shop, `{metadata: {lables: {a: b}}}`, `metadata: unknown field "lables"; did you mean "labels"?`},
		{shop, `{status: {conditions: [{status: True}]}}`, `status.conditions[0].status takes text, not a boolean: put it in quotes`},
		{shop, `{spec: {size: "2"}}`, `spec.size takes a whole number, not text`},
		{shop, `{spec: {disk: 1GB}}`, `spec.disk takes a quantity`},
		{shop, `{spec: {zones: {$contain: [a]}}}`, `spec.zones takes a list, or part of one`},
		{shop, `{spec: {zones: {$contains: []}}}`, `an empty $contains checks nothing`},
		{shop, `{spec: {version: {$contains: a}}}`, `$contains is for lists`},
		{shop, `{spec: {extra: {a: {$contain: [b]}}}}`, `unknown key "$contain"; did you mean "$contains"?`},
		{shop, `{spec: {size: "${n}", extra: {any: thing}}}`, ``},
	} {
		err := match.Validate(known, c.of.GroupVersionKind(), fields(c.want))
		if (err == nil) != (c.error == "") || err != nil && !strings.HasPrefix(err.Error(), c.error) {
			t.Errorf("%s: got %v, want %q", c.want, err, c.error)
		}
	}
}

func TestField(t *testing.T) {
	for _, c := range []struct {
		of                   *kube.Object
		path, value, unsound string
	}{
		{pod, `metadata.name`, `"web"`, ``},
		{pod, `{.spec.containers[1].ports[0].containerPort}`, `53`, ``},
		{pod, `spec.containers.0.name`, `"sidecar"`, ``},
		{pod, `metadata.labels["app.kubernetes.io/name"]`, `"web"`, ``},
		{pod, `metadata.labels.app\.kubernetes\.io/name`, `"web"`, ``},
		{shop, `status.conditions[type=Ready].status`, `"True"`, ``},
		{shop, `.status.conditions[?(@.type=="Paused")].status`, `"False"`, ``},
		{shop, `spec.zones`, `["a","b"]`, ``},
		{secret, `stringData.pass.word`, `"hunter2"`, ``},
		{shop, `spec.zones[2]`, `null`, ``},
		{shop, `spec.sise`, `null`, `did you mean "size"?`},
		{shop, `spec.tills.id`, `null`, `spec.tills is a list`},
		{shop, `spec.tills[di=a]`, `null`, `unknown field "di"`},
		{shop, `spec.size.x`, `null`, `has no field "x"`},
		{shop, `spec..size`, `null`, `is no path`},
	} {
		if value, found := match.Field(c.of, c.path); vars.JSON(value) != c.value || found != (c.value != "null") {
			t.Errorf("%s: got %v, %t; want %s", c.path, value, found, c.value)
		}
		err := match.ValidatePath(known.Schema(c.of.GroupVersionKind()), c.path)
		if (err == nil) != (c.unsound == "") || err != nil && !strings.Contains(err.Error(), c.unsound) {
			t.Errorf("%s: got %v, want %q", c.path, err, c.unsound)
		}
	}
}

func TestCEL(t *testing.T) {
	for _, c := range []struct {
		of               *kube.Object
		expression, want string
	}{
		{shop, `self.status.conditions.exists(c, c.type == "Ready") && self.spec.ratio > 1.5`, `true  <nil>`},
		{shop, `quantity(self.spec.disk).isGreaterThan(quantity("1G")) && self.?spec.?size.orValue(0) == 0`, `true  <nil>`},
		{pod, `!has(self.metadata.namespace)`, `true  <nil>`},
		{secret, `self.stringData["pass.word"].upperAscii() == "HUNTER2"`, `true  <nil>`},
		{shop, `self.spec.ratio == 3`, `false is false, with spec.ratio = 2 <nil>`},
		{newShop, `self.status.ready`, `false needs the field status, which is absent <nil>`},
		{shop, `self.spec.zones[5] == "a"`, `false cannot be evaluated: index out of bounds: 5 <nil>`},
		{secret, `self.stringData["pass.word"] == self.data["pass.word"]`, `false is false <nil>`},
		{secret, `self.data[self.stringData["pass.word"]] == ""`, `false cannot be evaluated on this Secret`},
		{shop, `self.spec.ratio`, `false  the CEL gives int, and must give true or false`},
		{shop, `spec.ratio == 2`, `false  the CEL does not compile, at character 1: undeclared reference to 'spec'; the object is self`},
		{shop, `lists.range(9999).all(a, lists.range(9999).all(b, self.spec.ratio == 2))`, `false  the CEL does too much work`},
	} {
		holds, why, err := match.CEL(c.expression, c.of)
		if got := fmt.Sprintln(holds, why, err); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s\ngot  %swant %s", c.expression, got, c.want)
		}
	}
}

func TestValidateCEL(t *testing.T) {
	for expression, want := range map[string]string{
		`self.spec.size == ${n} && self.spec.version == "${v}" && self.spec.${field} == 1`: `<nil>`,
		`self.metadata.labels.anything == self.spec.extra.at.all`:                          `<nil>`,
		`!has(self.status.raedy)`: `in the CEL, status: unknown field "raedy"; did you mean "ready"?`,
		`self.spec.tills[0].opne`: `in the CEL, spec.tills[0]: unknown field "opne"`,
		`self.spec.size = ${n}`:   `the CEL does not compile`,
		`size(self.spec.zones)`:   `the CEL gives int`,
		`1 == 1`:                  `the CEL does not use self`,
	} {
		if got := fmt.Sprint(match.ValidateCEL(known.Schema(shop.GroupVersionKind()), expression)); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", expression, got, want)
		}
	}
}

// FuzzObject holds the matcher to three laws: any object matches itself, a difference has two
// sides, and nothing shows a Secret's value.
func FuzzObject(f *testing.F) {
	for _, c := range matches {
		f.Add(vars.JSON(fields(c.want)), "spec.containers[name=app].args[0]")
	}
	f.Fuzz(func(t *testing.T, text, path string) {
		var want map[string]any
		if kubejson.Unmarshal([]byte(text), &want) != nil {
			return
		}
		if differences := match.Value(want, want); want != nil && differences != nil && !strings.Contains(vars.JSON(want), match.Contains) {
			t.Errorf("it does not match itself: %s", show(differences))
		}
		for _, object := range []*kube.Object{pod, shop, secret} {
			schema := known.Schema(object.GroupVersionKind())
			differences := match.Object(known, want, object)
			if slices.ContainsFunc(differences, func(d verdict.Difference) bool { return d.Want == d.Got }) && match.Problems(schema, want, match.AsMatch) == nil {
				t.Errorf("a difference shows none: %s", show(differences))
			}
			if slices.ContainsFunc(differences, func(d verdict.Difference) bool {
				return strings.Contains(d.Got, "hunter2") || strings.Contains(d.Got, "aHVu")
			}) {
				t.Errorf("a Secret shows: %s", show(differences))
			}
			if _, found := match.Field(object, path); found && match.ValidatePath(schema, path) != nil {
				t.Errorf("%q names a field, and is refused: %v", path, match.ValidatePath(schema, path))
			}
		}
	})
}

func BenchmarkObject(b *testing.B) {
	want := fields(`{spec: {containers: [{name: app, image: nginx, resources: {limits: {cpu: 0.5}}}]}}`)
	for b.Loop() {
		if match.Validate(known, pod.GroupVersionKind(), want) != nil || match.Object(known, want, pod) != nil {
			b.Fatal("no match")
		}
	}
}

// The keys of built-in lists are read from struct tags and a table. client-go's schema, which is
// too slow to load in every process, is the authority.
func TestBuiltInListKeysAgreeWithClientGo(t *testing.T) {
	converter := applyconfigurations.NewTypeConverter(scheme.Scheme)
	checked := map[*kinds.Schema]bool{}
	for kind := range scheme.Scheme.AllKnownTypes() {
		object := &kube.Object{}
		object.SetGroupVersionKind(kind)
		typed, err := converter.ObjectToTyped(object)
		if err != nil || strings.Contains(kind.Version, "alpha") || strings.Contains(kind.Version, "beta") {
			continue
		}
		var walk func(path string, ours *kinds.Schema, theirs smd.TypeRef)
		walk = func(path string, ours *kinds.Schema, theirs smd.TypeRef) {
			atom, _ := typed.Schema().Resolve(theirs)
			if checked[ours] {
				return
			}
			checked[ours] = true
			switch {
			case ours.Is(kinds.List) && atom.List != nil:
				keyed := atom.Keys != nil && !strings.HasSuffix(path, ".conditions")
				if keyed && !slices.Equal(slices.Sorted(slices.Values(ours.Keys)), slices.Sorted(slices.Values(atom.Keys))) {
					t.Errorf("%s has the keys %q, not %q", path, atom.Keys, ours.Keys)
				}
				walk(path+"[]", ours.Element, atom.List.ElementType)
			case ours.Is(kinds.Object) && atom.Map != nil:
				for _, field := range atom.Fields {
					if own, found := ours.Fields[field.Name]; found {
						walk(path+"."+field.Name, own.Schema, field.Type)
					} else {
						t.Errorf("%s lacks %s", path, field.Name)
					}
				}
			}
		}
		walk(kind.Kind, known.Schema(kind), typed.TypeRef())
	}
	if len(checked) < 500 {
		t.Errorf("only %d types were compared", len(checked))
	}
}
