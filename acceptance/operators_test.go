//go:build acceptance && operators

package acceptance

import (
	"encoding/json"
	"os"
	"testing"
)

// Each operator is a copy of its Go module, and nothing is added to what init writes.
func TestInitOnPublicOperators(t *testing.T) {
	for _, tc := range []struct {
		name, module string
		// children are parts of the expectations that init must come to.
		children []string
		// passing is part of the name of a scenario that passes. Others may first need mocks.
		passing string
	}{
		{"sealed-secrets", "github.com/bitnami-labs/sealed-secrets@v0.32.2", []string{"object: secret/"}, "SealedSecret"},
		{"jobset", "sigs.k8s.io/jobset@v0.10.1", []string{"object: service/"}, "JobSet"},
		{"kuberay", "github.com/ray-project/kuberay/ray-operator@v1.5.0", []string{"object: service/", "pod/"}, "RayCluster"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := newWorkspace(t, "")
			var module struct{ Dir string }
			w.must(json.Unmarshal([]byte(w.do("sh", "-c", `go mod download -json "$0" 2>/dev/null`, tc.module)), &module))
			w.must(os.CopyFS(w.dir, os.DirFS(module.Dir)))

			t.Log(w.do("rehearse", "init"))
			w.contains(w.read("scenarios/lifecycle.yaml"), tc.children...)
			w.passes(1, "scenarios", "--name", tc.passing)
		})
	}
}
