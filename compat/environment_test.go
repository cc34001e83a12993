package compat

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

func TestJobCompletionIndexPicksTheShard(t *testing.T) {
	t.Parallel()
	got := in(inputs, "run", "choices.yaml", "--shard", "0/3", "--json", "-").with("JOB_COMPLETION_INDEX=2").exits(t, 0)
	if index := decodeJSON[report]([]byte(got.stdout)).Shard.Index; index != 2 {
		t.Errorf("want shard 2, got %d", index)
	}
}

func TestGitHubsVariablesGiveAnnotations(t *testing.T) {
	t.Parallel()
	got := in(inputs, "lint", "mistaken.yaml").with("GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+must(filepath.Abs("."))).exits(t, 2)
	if want := "::error file=testdata/inputs/mistaken.yaml,"; !strings.Contains(got.String(), want) {
		t.Errorf("want %q, got %s", want, got)
	}
}

func TestVariablesSayWhereAControlPlaneComesFrom(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("despite REHEARSE_NO_DOWNLOAD, it asked for %s", request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	// With no cache and no Go, a download is the only way left.
	empty := t.TempDir()
	bare := in(inputs, "run", "choices.yaml", "--backend", "envtest").with("REHEARSE_NO_DOWNLOAD=1", "KUBEBUILDER_ASSETS=",
		"HOME="+empty, "XDG_CACHE_HOME="+empty, "PATH="+empty, "HTTPS_PROXY="+proxy.URL, "NO_PROXY=", "no_proxy=")
	bare.exits(t, 3)

	assets := filepath.Join(empty, "my-assets")
	if got := bare.with("KUBEBUILDER_ASSETS="+assets).exits(t, 3); !strings.Contains(got.String(), assets) {
		t.Errorf("it did not look in KUBEBUILDER_ASSETS: %s", got)
	}
}

// The scenarios there expect each ${...} variable, and each variable that a controller is given.
func TestVariablesOfFilesAndControllersAreKept(t *testing.T) {
	t.Parallel()
	allPass(t, in(copyOf(t, inputs), "run", "operator/variables").with(
		"COMPAT_COLOUR=teal", "POD_NAME=mine", "KUBERNETES_SERVICE_HOST=127.0.0.1"))
}
