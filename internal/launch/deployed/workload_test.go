package deployed

import (
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// deployment takes containers as NAME=IMAGE.
func deployment(containers ...string) *kube.Object {
	var list []any
	for _, container := range containers {
		name, image, _ := strings.Cut(container, "=")
		list = append(list, map[string]any{"name": name, "image": image})
	}
	return &kube.Object{Object: map[string]any{
		"apiVersion": "apps/v1", "kind": "Deployment",
		"spec": map[string]any{"template": map[string]any{"spec": map[string]any{"containers": list}}},
	}}
}

func TestFindWorkload(t *testing.T) {
	for _, test := range []struct {
		manifests []*kube.Object
		want      string
	}{
		{[]*kube.Object{deployment("manager=other"), deployment("proxy=registry:5000/proxy", "main=registry:5000/shop@sha256:0")}, "main"},
		{[]*kube.Object{deployment("proxy=proxy", "manager=controller:latest")}, "manager"},
		{[]*kube.Object{deployment("only=controller")}, "only"},
		{[]*kube.Object{deployment("a=a", "b=b")}, ""},
		{nil, ""},
	} {
		found, err := findWorkload(test.manifests, "registry:5000/shop:dev")
		if (err != nil) != (test.want == "") || err == nil && found.container.Name != test.want {
			t.Errorf("want %q, got %v and %v", test.want, found.container, err)
		}
	}
}
