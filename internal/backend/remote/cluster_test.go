package remote

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestClusterMustBeNamedExactly(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(kubeconfig, []byte(`
apiVersion: v1
kind: Config
current-context: staging
clusters: [{name: closed, cluster: {server: "https://127.0.0.1:1"}}]
contexts: [{name: staging, context: {cluster: closed}}, {name: empty, context: {}}, {name: lost, context: {cluster: other}}]
`), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", kubeconfig)
	for _, test := range []struct{ kubeconfig, context, want string }{
		{"", "staging", "name both"},
		{kubeconfig, "", "current context is never taken"},
		{kubeconfig + ".missing", "staging", "config.missing"},
		{kubeconfig, "stagign", `did you mean "staging"`},
		{kubeconfig, "empty", "names no cluster"},
		{kubeconfig, "lost", "other"},
		{kubeconfig, "staging", "check that the server runs"},
	} {
		b := Cluster(test.kubeconfig, test.context)
		if err := b.Start(t.Context()); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("context %q: got %v, want %q", test.context, err, test.want)
		}
		if err := b.Stop(); err != nil {
			t.Error(err)
		}
	}
}
