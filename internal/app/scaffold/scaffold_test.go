package scaffold_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/app/scaffold"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

const crdHead = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: stores.shop.example.com}\n"

// kubebuilder is the outline of a project with a webhook. An empty text in changes removes a file.
func kubebuilder(t *testing.T, changes map[string]string) string {
	t.Helper()
	files := map[string]string{
		"PROJECT":                               "projectName: shop\nresources: [{api: {}, group: shop, domain: example.com, kind: Store, webhooks: {validation: true}}]",
		"cmd/main.go":                           mainWith(`flag.String("health-probe-bind-address", ":8081", ""); flag.StringVar(&a, "metrics-bind-address", ":8080", ""); flag.Int("webhook-port", 9443, "")`),
		"config/default/kustomization.yaml":     "namespace: shop-system",
		"config/crd/bases/stores.yaml":          crdHead + "spec: {group: shop.example.com, names: {kind: Store}, versions: [{name: v1, served: true}]}",
		"config/crd/kustomization.yaml":         "patches: [{path: convert.yaml}, {path: inject.yaml}]",
		"config/crd/convert.yaml":               crdHead + "spec: {conversion: {strategy: Webhook}}",
		"config/crd/inject.yaml":                crdHead,
		"config/rbac/kustomization.yaml":        "resources: [account.yaml, role.yaml, leader_election_role.yaml]",
		"config/rbac/account.yaml":              "{apiVersion: v1, kind: ServiceAccount}",
		"config/rbac/role.yaml":                 "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}",
		"config/rbac/leader_election_role.yaml": "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role}",
		"config/webhook/manifests.yaml":         "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration}",
		"config/samples/a.yaml":                 "apiVersion: shop.example.com/v1\nkind: Store\nmetadata: {name: sample, namespace: default}\nspec: {script: script}\n",
		"config/samples/d.yaml":                 "{apiVersion: v1, kind: Secret, metadata: {name: unrelated}}",
		"config/samples/b.yaml":                 "{apiVersion: shop.example.com/v2, kind: Store, metadata: {name: other}}",
		"config/samples/c.yaml":                 `{apiVersion: v1, kind: ConfigMap, metadata: {name: script}, data: {run: "echo ${NAMESPACE}\nexit\n", debug: "no"}}`,
	}
	t.Setenv("PATH", "") // It must work with neither kustomize nor kubectl.
	return folder(t, files, changes)
}

func mainWith(statements string) string {
	return "package main\nimport (\"flag\"; \"sigs.k8s.io/controller-runtime\")\nfunc main() {" + statements + "}"
}

func folder(t *testing.T, files, changes map[string]string) string {
	t.Helper()
	files = maps.Clone(files)
	maps.Copy(files, changes)
	tree, dir := fstest.MapFS{}, t.TempDir()
	for name, text := range files {
		if text != "" {
			tree[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

func initialise(t *testing.T, dir string) scaffold.Result {
	t.Helper()
	result, err := scaffold.Init(t.Context(), dir, scaffold.Options{Schema: []byte("{}")})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestTheProjectFileFollowsTheLayout(t *testing.T) {
	for want, changes := range map[string]map[string]string{
		"[] ./cmd [--health-probe-bind-address=127.0.0.1:${PORT.health} --metrics-bind-address=0 --webhook-port=${WEBHOOK_PORT}] " +
			"map[] <shop-system> [config/crd/bases config/crd/convert.yaml] [config/rbac/role.yaml] [config/webhook/manifests.yaml]": nil,
		"[] . [--metrics-addr=0] map[WATCH_NAMESPACE:${NAMESPACE}] <>": {"cmd/main.go": "", "main.go": mainWith(`flag.String("metrics-addr", a, ""); get("WATCH_NAMESPACE")`)},
		"[make manifests generate] ./cmd":                              {"config/crd/bases/stores.yaml": ""},
		"[]  [helm-operator run --health":                              {"cmd/main.go": "", "watches.yaml": "[]", "helm-charts/a/Chart.yaml": "name: a"},
	} {
		dir := kubebuilder(t, changes)
		initialise(t, dir)
		p, err := project.Load(filepath.Join(dir, "rehearse.yaml"))
		if err != nil {
			t.Fatal(err)
		}
		c := p.Controllers["shop"]
		goPackage := ptr.Deref(c.Go, project.GoSource{}).Package
		if got := fmt.Sprintf("%v %s %v %v <%s> %v %v %v", c.Build, goPackage, slices.Concat(c.Command, c.Args), c.Env, c.Namespace, c.CRDs, c.RBAC, c.Webhooks); !strings.HasPrefix(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestTheScenarioTakesOneSampleOfEachKindThroughItsLife(t *testing.T) {
	dir := kubebuilder(t, nil)
	initialise(t, dir)
	scenarios, err := scenario.Load(filepath.Join(dir, "scenarios"))
	if err != nil {
		t.Fatal(err)
	}
	const store = "store.shop.example.com/sample"
	want := "[apply configmap/script apply store/sample patch " + store + " delete " + store + " expectGone " + store + "]"
	if got := fmt.Sprint(scenarios[0].Steps); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	text, _ := os.ReadFile(filepath.Join(dir, "scenarios", "lifecycle.yaml"))
	for part, wanted := range map[string]bool{"$schema=../.rehearse/schema.json": true, "echo $${NAMESPACE}": true, "namespace:": false} {
		if strings.Contains(string(text), part) != wanted {
			t.Errorf("want %q: %v, in\n%s", part, wanted, text)
		}
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := kubebuilder(t, map[string]string{"rehearse.yaml": "mine"})
	first, second := initialise(t, dir), initialise(t, dir)
	if text, _ := os.ReadFile(filepath.Join(dir, "rehearse.yaml")); string(text) != "mine" ||
		!slices.Equal(first.Kept, []string{"rehearse.yaml"}) || len(first.Written) != 2 || len(second.Kept) != 3 || second.Written != nil {
		t.Errorf("the file holds %q after %+v and %+v", text, first, second)
	}
}

func TestOtherFoldersAreRefusedUntouched(t *testing.T) {
	for want, changes := range map[string]map[string]string{
		"not the top of":     {"PROJECT": "", "config/crd/bases/stores.yaml": "", "config/default/kustomization.yaml": "", "config/crd/kustomization.yaml": "", "config/rbac/kustomization.yaml": ""},
		"no API yet":         {"PROJECT": "projectName: shop", "config/crd/bases/stores.yaml": ""},
		"PROJECT: ":          {"PROJECT": "resources: {"},
		"no Go main package": {"cmd/main.go": ""},
	} {
		dir := kubebuilder(t, changes)
		if _, err := scaffold.Init(t.Context(), dir, scaffold.Options{}); err == nil || !strings.Contains(err.Error(), want) || project.Find(dir) != "" {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
