package controllers_test

import (
	"io/fs"
	"path"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	fooconfig "github.com/rehearse/rehearse/controllers/foo/config"
	mailgunconfig "github.com/rehearse/rehearse/controllers/mailgun/config"
	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// kustomized returns the objects that the kustomization in folder lists.
func kustomized(t *testing.T, files fs.FS, folder string) (objects []*kube.Object) {
	t.Helper()
	text, err := fs.ReadFile(files, path.Join(folder, "kustomization.yaml"))
	must(t, err)
	var kustomization struct{ Resources []string }
	must(t, yaml.Unmarshal(text, &kustomization))
	for _, resource := range kustomization.Resources {
		if !strings.HasSuffix(resource, ".yaml") {
			objects = append(objects, kustomized(t, files, path.Join(folder, resource))...)
			continue
		}
		parsed, err := yamlfile.Objects(files, path.Join(folder, resource))
		must(t, err)
		for _, each := range parsed {
			objects = append(objects, each.Object)
		}
	}
	return objects
}

// expectEach checks that there are count objects of a kind, and that a CEL expression holds for each.
func expectEach(t *testing.T, objects []*kube.Object, kind string, count int, expression string) {
	t.Helper()
	found := 0
	for _, object := range objects {
		if object.GetKind() != kind {
			continue
		}
		found++
		if holds, why, err := match.CEL(expression, object); !holds {
			t.Errorf("%s %s: %s %s (error %v)", kind, object.GetName(), expression, why, err)
		}
	}
	if found != count {
		t.Errorf("there are %d of %s, want %d", found, kind, count)
	}
}

func TestManifestsRunEachControllerUnprivilegedUnderItsRole(t *testing.T) {
	for name, objects := range map[string][]*kube.Object{
		"foo-controller":     kustomized(t, fooconfig.FS, "clientgo"),
		"foo-runtime":        kustomized(t, fooconfig.FS, "runtime"),
		"mailgun-controller": kustomized(t, mailgunconfig.FS, "default"),
	} {
		t.Run(name, func(t *testing.T) {
			for _, object := range objects {
				if object.GetKind() != "CustomResourceDefinition" {
					must(t, match.Validate(kinds.New(nil), object.GroupVersionKind(), object.Object))
				}
			}
			named := strings.NewReplacer("NAME", "'"+name+"'").Replace
			expectEach(t, objects, "ServiceAccount", 1, named("self.metadata.name == NAME"))
			expectEach(t, objects, "ClusterRoleBinding", 1, named("self.roleRef.name == NAME && self.subjects.map(s, s.name) == [NAME]"))
			expectEach(t, objects, "ClusterRole", 1, named("self.metadata.name == NAME && self.rules.all(r, !('*' in r.verbs + r.resources))"))
			expectEach(t, objects, "Deployment", 1, named("self.spec.template.spec.serviceAccountName == NAME"))
			expectEach(t, objects, "Deployment", 1, `self.spec.template.spec.securityContext.runAsNonRoot &&
				self.spec.template.spec.containers.all(c, !c.securityContext.allowPrivilegeEscalation && c.securityContext.readOnlyRootFilesystem)`)
		})
	}
}

func TestMailgunManifestsKeepClusterAPIsContract(t *testing.T) {
	objects := kustomized(t, mailgunconfig.FS, "default")
	expectEach(t, objects, "CustomResourceDefinition", 4, `self.metadata.labels["cluster.x-k8s.io/v1beta2"] == "v1alpha1" && self.spec.scope == "Namespaced"`)
	expectEach(t, objects, "ClusterRole", 1, `self.rules.filter(r, "cluster.x-k8s.io" in r.apiGroups).map(r, r.verbs) == [["get", "list", "watch"]]`)
}
