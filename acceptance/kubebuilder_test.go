//go:build acceptance

package acceptance

import (
	"os"
	"strings"
	"sync"
	"testing"
)

func (w *workspace) kubebuilder(args string) {
	w.Helper()
	w.do(strings.Fields("kubebuilder " + args)...)
}

var installKubebuilder sync.Once

// newKubebuilderProject returns kubebuilder's own scaffold but for go.mod, which has this module's versions.
func newKubebuilderProject(t *testing.T) *workspace {
	w := newWorkspace(t, "")
	installKubebuilder.Do(func() { w.do("go", "install", "sigs.k8s.io/kubebuilder/v4@v4.16.0") })
	w.kubebuilder("init --domain example.com --repo example.com/shop --project-name shop --fetch-deps=false")
	w.asModule("example.com/shop")
	w.kubebuilder("create api --group shop --version v1 --kind Store --resource --controller --make=false")
	w.kubebuilder("create webhook --group shop --version v1 --kind Store --defaulting --programmatic-validation --make=false")
	return w
}

func TestAFreshKubebuilderProjectPassesAfterInit(t *testing.T) {
	t.Parallel()
	w := newKubebuilderProject(t)
	w.do("rehearse", "init")
	w.passes(2, "scenarios", "--strict", "--backend", "fake,envtest")

	// The pass went through the webhook: once it refuses, the same scenario fails.
	const file = "internal/webhook/v1/store_webhook.go"
	scaffolded := w.read(file)
	w.replace(file, "return nil, nil", `return nil, context.DeadlineExceeded`)
	w.contains(w.rehearse(1, "run", "scenarios").errors(), "denied the request")
	w.write(file, scaffolded)

	// A second version with a conversion webhook, in a project whose manifests are generated.
	w.kubebuilder("create api --group shop --version v2 --kind Store --resource --controller=false --make=false")
	w.kubebuilder("create webhook --group shop --version v1 --kind Store --conversion --spoke v2 --make=false")
	w.do("make", "manifests", "generate")
	w.must(os.Remove(w.path("rehearse.yaml")))
	w.do("rehearse", "init")
	w.contains(w.read("rehearse.yaml"), "./config/default", "${WEBHOOK_CERT_DIR}")
	w.passes(2, "scenarios", "--backend", "fake,envtest")

	// The same on a machine that cannot render it.
	w.must(os.Remove(w.path("rehearse.yaml")))
	w.do("env", "PATH="+bin, "rehearse", "init")
	w.contains(w.read("rehearse.yaml"), "config/crd/patches/webhook_in_stores.yaml")
	w.passes(2, "scenarios", "--backend", "fake,envtest")
}
