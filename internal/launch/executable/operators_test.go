package executable

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

func crdText(kind string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]ss.example.com}, spec: {group: example.com,
  scope: Namespaced, names: {kind: %[2]s, plural: %[1]ss}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
`, strings.ToLower(kind), kind)
}

// load writes a project whose controller shop has these settings, beside files that are an hour old.
func load(t *testing.T, settings string, files map[string]string) (*operator.Operator, error) {
	t.Helper()
	dir, old := t.TempDir(), time.Now().Add(-time.Hour)
	files["rehearse.yaml"] = "{apiVersion: rehearse/v1, kind: Project, controllers: {shop: {command: [sh], " + settings + "}}}"
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, old, old)); err != nil {
			t.Fatal(err)
		}
	}
	p, err := project.Load(filepath.Join(dir, "rehearse.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	operators, err := Operators(t.Context(), p, []string{"shop"})
	return operators["shop"], err
}

func TestManifestsComeFromACommandAndCRDsFromAModule(t *testing.T) {
	op, err := load(t, "manifests: {command: [cat, install.yaml]}, externalCRDs: [{module: example.com/certs, path: crds}]", map[string]string{
		"install.yaml": crdText("Store") + `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}, rules: [{apiGroups: [example.com], resources: [stores], verbs: [watch]}]}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop, namespace: shop-system}}`,
		"go.mod":                 "module example.com/shop\nrequire example.com/certs v1.0.0\nreplace example.com/certs => ./certs\n",
		"certs/go.mod":           "module example.com/certs\n",
		"certs/crds/issuer.yaml": crdText("Issuer"),
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(op.CRDs) != 2 || fmt.Sprint(op.Reconciles) != "[Store.example.com]" || op.Namespace != "shop-system" {
		t.Errorf("got %+v", op)
	}
}

func TestFilesThatTheBuildWritesAreUsed(t *testing.T) {
	for name, files := range map[string]map[string]string{"missing": {}, "stale": {"crd.yaml": crdText("Old")}} {
		files["new.yaml"] = crdText("New")
		op, err := load(t, "build: [cp, new.yaml, crd.yaml], crds: [crd.yaml]", files)
		if err == nil {
			err = op.Launcher.Prepare(t.Context())
		}
		if err != nil || fmt.Sprint(op.Reconciles) != "[New.example.com]" {
			t.Errorf("%s: got %+v, %v", name, op, err)
		}
	}
}

func TestFailedCommandsAreToldFromMistakes(t *testing.T) {
	for _, test := range []struct {
		settings, want string
		isCommand      bool
	}{
		{"crds: [config/crds]", "config/crds", false},
		{`manifests: {command: ["true"]}`, "holds no object", false},
		{`manifests: {command: [sh, -c, "echo no chart >&2; exit 1"]}`, "    no chart", true},
		{"externalCRDs: [{module: example.com/unknown, path: crds}]", "not a known dependency", true},
	} {
		_, err := load(t, test.settings, map[string]string{"go.mod": "module example.com/shop\n"})
		wantError(t, err, "rehearse.yaml:1:", test.want)
		if _, isCommand := errors.AsType[*CommandError](err); isCommand != test.isCommand {
			t.Errorf("%s: a CommandError: %v", test.settings, isCommand)
		}
	}
}
