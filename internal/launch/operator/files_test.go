package operator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

func crd(kind, extra string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: %[2]s, plural: %[1]ss}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
%[3]s`, strings.ToLower(kind), kind, extra)
}

const (
	conversion = "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: system, name: s, path: /convert}}}}\n"
	role       = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: listed}}\n"
	deployed   = `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b}, roleRef: {kind: ClusterRole, name: view}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: m}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: ui}, spec: {template: {spec: {serviceAccountName: ui, containers: [{name: ui}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {template: {spec: {serviceAccountName: shop, containers: [{name: manager}]}}}}
`
)

var shipped = fstest.MapFS{
	"config/crd/store.yaml":         {Data: []byte(crd("Store", ""))},
	"config/crd/kustomization.yaml": {Data: []byte("resources: [store.yaml]")},
	"config/other.yaml":             {Data: []byte(crd("Store", conversion))},
	"config/patch.yaml":             {Data: []byte("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: stores.example.com}\nspec:\n" + conversion)},
	"config/issuer.yaml":            {Data: []byte(crd("Issuer", conversion))},
	"config/role.yaml":              {Data: []byte(role)},
	"config/bad-role.yaml":          {Data: []byte("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: all}")},
	"config/old.yaml":               {Data: []byte(strings.Replace(crd("Old", ""), "k8s.io/v1", "k8s.io/v1beta1", 1))},
	"config/install.yaml":           {Data: []byte(crd("Store", conversion) + deployed)},
	"config/blank.yaml":             {Data: []byte("# nothing\n")},
}

func read(t *testing.T, files operator.Files) *operator.Operator {
	t.Helper()
	op := &operator.Operator{}
	files.FS, files.Dir = shipped, "config"
	if err := files.ReadInto(op, apiserver.Catalog); err != nil {
		t.Fatal(err)
	}
	return op
}

func TestTheSameFilesGiveTheSameCRDs(t *testing.T) {
	first, second := read(t, operator.Files{CRDs: []string{"crd"}}), read(t, operator.Files{CRDs: []string{"crd/store.yaml", "crd"}})
	if len(first.CRDs) != 1 || !slices.Equal(first.CRDs, second.CRDs) {
		t.Errorf("got %v and %v", first.CRDs, second.CRDs)
	}
}

func TestManifestsAreSortedIntoParts(t *testing.T) {
	op := read(t, operator.Files{CRDs: []string{"crd"}, RBAC: []string{"role.yaml"}, Manifests: []string{"install.yaml"}})
	var rbac []string
	for _, object := range op.RBAC {
		rbac = append(rbac, object.GetKind()+"/"+object.GetName())
	}
	got := fmt.Sprint(len(op.CRDs), len(op.Converted()), len(op.Webhooks), rbac, op.ServiceAccounts, op.Reconciles)
	if want := "1 1 1 [ClusterRole/listed ClusterRoleBinding/b ClusterRoleBinding/listed] [shop] [Store.example.com]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyItsOwnCRDsAreReconciledAndConverted(t *testing.T) {
	op := read(t, operator.Files{CRDs: []string{"crd", "patch.yaml"}, ExternalCRDs: []string{"issuer.yaml"}})
	converted := op.Converted()
	if len(op.CRDs) != 2 || fmt.Sprint(op.Reconciles) != "[Store.example.com]" || len(converted) != 1 || converted[0].Spec.Names.Kind != "Store" {
		t.Errorf("CRDs %v, reconciles %v, converted %v", op.CRDs, op.Reconciles, converted)
	}
}

func TestReconcilesTakesKubectlNames(t *testing.T) {
	op := read(t, operator.Files{ExternalCRDs: []string{"issuer.yaml"}, Reconciles: []string{"issuers.example.com", "deploy"}})
	if got := fmt.Sprint(op.Reconciles); got != "[Issuer.example.com Deployment.apps]" {
		t.Error(got)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for want, files := range map[string]operator.Files{
		"config/crds":                             {CRDs: []string{"crds"}},
		"setup: a path is empty":                  {Setup: []string{""}},
		"blank.yaml holds no object":              {Manifests: []string{"blank.yaml"}},
		"role.yaml holds no CustomResource":       {CRDs: []string{"role.yaml"}},
		"role.yaml holds no webhook":              {Webhooks: []string{"role.yaml"}},
		"bad-role.yaml:1:1: role/r":               {RBAC: []string{"bad-role.yaml"}},
		"no longer serves":                        {CRDs: []string{"old.yaml"}},
		"differs from the one at config/crd/stor": {CRDs: []string{"crd", "other.yaml"}},
		"not among the crds":                      {CRDs: []string{"patch.yaml"}},
		`did you mean "store"`:                    {CRDs: []string{"crd"}, Reconciles: []string{"stoer"}},
	} {
		files.FS, files.Dir = shipped, "config"
		if err := files.ReadInto(&operator.Operator{}, apiserver.Catalog); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
