package scaffold_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/app/scaffold"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/project"
)

const (
	storeCRD = crdHead + `spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Store, plural: stores}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [size, tier, version, shelves, region]
              properties:
                size: {type: integer, minimum: 3}
                tier: {type: string, enum: [gold, silver]}
                version: {type: string, pattern: '^v\d+\.\d{2}$'}
                region: {type: string, default: north}
                note: {type: string}
                shelves: {type: array, items: {type: object, required: [name], properties: {name: {type: string}}}}
`
	roles = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: shop}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: shop}
roleRef: {kind: ClusterRole, name: shop}
subjects: [{kind: ServiceAccount, name: shop, namespace: shop-system}]
`
	settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {app.yaml: "probe: {bindAddress: ':8081'}\ndb: {port: 5432}\ngreeting: ${HI}"}}`
	hook     = `{apiVersion: v1, kind: Service, metadata: {name: hooks}, spec: {selector: {app: shop}, ports: [{port: 443, targetPort: 10250}]}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: shop}
webhooks: [{name: a.example.com, clientConfig: {service: {name: hooks}}, rules: [{operations: [CREATE]}]}]
`
)

func deployment(name, container, volumes string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s, namespace: shop-system}, spec: {template: {metadata: {labels: {app: %[1]s}},
  spec: {serviceAccountName: %[1]s, containers: [{name: proxy}, {name: main, %s}], volumes: [%s]}}}}`, name, container, volumes)
}

func bundle(documents ...string) map[string]string {
	return map[string]string{
		"cmd/shop/main.go": mainWith(""), "cmd/shopctl/main.go": "package main",
		"deploy/install.yaml": strings.Join(append([]string{storeCRD, roles}, documents...), "\n---\n"),
	}
}

func TestTheControllerIsStartedAsItsDeploymentWould(t *testing.T) {
	for name, tc := range map[string]struct {
		documents  []string
		want, note string
	}{
		"arguments and the downward API": {
			documents: []string{deployment("shop", `command: [/shop, serve], args: ["--home=$(HERE)", --listen, ":80", "--db=localhost:5432"], env: [
    {name: HERE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}, {name: WATCH_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]`, "")},
			want: "[serve --home=shop-system --listen 127.0.0.1:${PORT.http} --db=localhost:5432] map[HERE:shop-system WATCH_NAMESPACE:${NAMESPACE}] map[] 0 <> <> []",
		},
		"a file that it is told of": {
			documents: []string{settings, deployment("shop", `args: [--config=/etc/shop/app.yaml], volumeMounts: [{name: v, mountPath: /etc/shop}]`, "{name: v, configMap: {name: settings}}")},
			want:      "[--config=${FILES}/etc/shop/app.yaml] map[] map[etc/shop/app.yaml:probe: {bindAddress: '127.0.0.1:${PORT.http}'}\ndb: {port: 5432}\ngreeting: $${HI}] 0 <> <> []",
		},
		"a file at a fixed path": {
			documents: []string{settings, deployment("shop", `volumeMounts: [{name: v, mountPath: /shop.yaml, subPath: app.yaml}]`, "{name: v, configMap: {name: settings}}")},
			want:      "[] map[] map[/shop.yaml:probe:",
		},
		"certificates from elsewhere": {
			documents: []string{hook, deployment("shop", `args: [--tls=/certs/tls.crt, --port=10250], volumeMounts: [{name: v, mountPath: /certs}]`, "{name: v, secret: {secretName: issued}}")},
			want:      "[--tls=${WEBHOOK_CERT_DIR}/tls.crt --port=${WEBHOOK_PORT}] map[] map[] 0 <> <> []",
		},
		"its own certificates, and a fixed port": {
			documents: []string{hook, "{apiVersion: v1, kind: Secret, metadata: {name: own}}", deployment("shop", `volumeMounts: [{name: v, mountPath: /certs}]`, "{name: v, secret: {secretName: own}}")},
			want:      "[] map[] map[] 10250 </certs> <> [Secret ValidatingWebhookConfiguration]", note: "one at a time",
		},
		"a Secret that is not shipped": {
			documents: []string{deployment("shop", `env: [{name: KEY, valueFrom: {secretKeyRef: {name: cloud, key: key}}}]`, "")},
			want:      "[] map[] map[] 0", note: "needs the Secret cloud, which is not among its manifests. Add KEY under `env`",
		},
		"one Deployment, given twice": {
			documents: []string{deployment("shop", "args: [--first]", ""), deployment("shop", "args: [--second]", "")},
			want:      "[--second] map[] map[] 0 <> <> []",
		},
		"a webhook that another workload serves": {
			documents: []string{deployment("guard", "args: [--guard]", ""), deployment("shop", "args: [--shop]", ""), strings.Replace(hook, "app: shop", "app: guard", 1)},
			want:      "[--shop] map[] map[] 0 <> <shop> []", note: "shop is taken for the controller",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folder(t, bundle(tc.documents...), nil)
			notes := strings.Join(initialise(t, dir).Notes, "\n")
			p, err := project.Load(filepath.Join(dir, "rehearse.yaml"))
			if err != nil {
				t.Fatal(err)
			}
			c := p.Controllers["shop"]
			var setup []string
			for _, object := range c.SetupObjects {
				setup = append(setup, object.GetKind())
			}
			got := fmt.Sprintf("%v %v %v %d <%s> <%s> %v", c.Args, c.Env, c.Files, c.WebhookPort, c.WebhookCertDir, c.Workload, setup)
			if !strings.HasPrefix(got, tc.want) || c.Go.Package != "./cmd/shop" || !strings.Contains(notes, tc.note) {
				t.Errorf("got  %s\nwant %s\nfor %s, with the notes: %s", got, tc.want, c.Go.Package, notes)
			}
		})
	}
}

func TestOthersCRDsAreTakenIfItsRoleNamesThem(t *testing.T) {
	other := func(group string) string { return strings.ReplaceAll(storeCRD, "shop.example.com", group) }
	role := `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: more}, rules: [{apiGroups: [bank.example.com], resources: [stores], verbs: [watch]}]}`
	dir := folder(t, bundle(role, deployment("shop", "", "")), map[string]string{"test/bank.yaml": other("bank.example.com"), "test/zoo.yaml": other("zoo.example.com")})
	initialise(t, dir)
	if text, _ := os.ReadFile(filepath.Join(dir, "rehearse.yaml")); !strings.Contains(string(text), "externalCRDs: [test/bank.yaml]") {
		t.Errorf("got\n%s", text)
	}
}

func TestASampleGetsWhatItsCRDRequires(t *testing.T) {
	for sample, want := range map[string]string{
		"": `{"shelves":[{"name":"sample"}],"size":3,"tier":"gold","version":"v1.11"}`,
		"{apiVersion: shop.example.com/v1, kind: Store, metadata: {name: a}, spec: {size: 9, shelves: [{}, {name: b}]}}": `{"shelves":[{"name":"sample"},{"name":"b"}],"size":9,"tier":"gold","version":"v1.11"}`,
	} {
		dir := folder(t, bundle(deployment("shop", "", "")), map[string]string{"examples/a.yaml": sample})
		initialise(t, dir)
		var written struct {
			Steps []struct{ Apply struct{ Spec map[string]any } }
		}
		text, _ := os.ReadFile(filepath.Join(dir, "scenarios", "lifecycle.yaml"))
		if err := yaml.Unmarshal(text, &written); err != nil || vars.JSON(written.Steps[0].Apply.Spec) != want {
			t.Errorf("want %s, got %v in\n%s", want, err, text)
		}
	}
}

func TestWhatIsMissingIsNamedWithItsCure(t *testing.T) {
	t.Setenv("PATH", "")
	for want, tc := range map[string]struct {
		changes map[string]string
		options scaffold.Options
	}{
		"needs helm in PATH":                    {changes: map[string]string{"deploy/install.yaml": "", "chart/Chart.yaml": "name: shop"}},
		"needs kustomize or kubectl in PATH":    {changes: map[string]string{"deploy/install.yaml": "", "base/kustomization.yaml": "resources: []"}},
		"or ./cmd/store; name it with --go":     {changes: map[string]string{"cmd/store/main.go": mainWith("")}},
		"that deploys a controller":             {changes: bundle(deployment("unbound", "", ""))},
		"--manifests: there is no file":         {options: scaffold.Options{Manifests: "absent"}},
		"--manifests: a.yaml has no Deployment": {changes: map[string]string{"a.yaml": settings}, options: scaffold.Options{Manifests: "a.yaml"}},
		"--go: deploy has no main package":      {options: scaffold.Options{Go: "deploy"}},
		"--sample: ":                            {options: scaffold.Options{Samples: []string{"absent.yaml"}}},
	} {
		dir := folder(t, bundle(deployment("shop", "", "")), tc.changes)
		if _, err := scaffold.Init(t.Context(), dir, tc.options); err == nil || !strings.Contains(err.Error(), want) || project.Find(dir) != "" {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
