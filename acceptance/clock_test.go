//go:build acceptance

package acceptance

import (
	"os"
	"strings"
	"testing"
)

// clockedWorkspace builds its programs from the checkout, whose dependencies they share.
func clockedWorkspace(t *testing.T, from string) *workspace {
	t.Parallel()
	w := newWorkspace(t, from)
	w.env = append(w.env, "CHECKOUT="+checkout)
	return w
}

// passesOnTheVirtualClock is passes, where a quiet change to another clock would prove nothing.
func (w *workspace) passesOnTheVirtualClock(results int, args ...string) report {
	w.Helper()
	r := w.rehearse(0, append([]string{"run"}, args...)...)
	if len(r.Results) != results {
		w.Fatalf("want %d results:\n%s", results, r.text)
	}
	for _, result := range r.Results {
		if result.Verdict != "pass" || result.Clock != "virtual" {
			w.Fatalf("a %s on the %s clock:\n%s", result.Verdict, result.Clock, r.text)
		}
	}
	return r
}

func TestAGoProgramOnTheVirtualClock(t *testing.T) {
	w := clockedWorkspace(t, "plain")
	w.passes(1, "scenarios/wrapped.yaml")
	w.contains(w.passes(1, "scenarios/child.yaml"), `controller "parent", which starts the process /bin/sh, so the clock used is: real`)
	w.contains(w.rehearse(1, "run", "scenarios/panic.yaml").errors(), "alive: plain panicked: as asked")
}

func TestALeaderWaitsForMonths(t *testing.T) {
	clockedWorkspace(t, "clocked").passesOnTheVirtualClock(2, "scenarios")
}

// leadingScaffold generates a kubebuilder project with a webhook, and adds testdata/leader.
func leadingScaffold(t *testing.T) *workspace {
	w := newWorkspace(t, "")
	kubebuilder := func(args string) { w.do(strings.Fields("go run sigs.k8s.io/kubebuilder/v4@v4.16.0 " + args)...) }
	kubebuilder("init --domain example.com --repo example.com/shop --project-name shop --fetch-deps=false")
	w.asModule("example.com/shop")
	kubebuilder("create api --group shop --version v1 --kind Store --resource --controller --make=false")
	kubebuilder("create webhook --group shop --version v1 --kind Store --defaulting --programmatic-validation --make=false")
	w.do("make", "manifests", "generate")
	w.must(os.CopyFS(w.dir, os.DirFS("testdata/leader")))
	return w
}

func TestAScaffoldKeepsItsLeaseAndItsWebhook(t *testing.T) {
	t.Parallel()
	w := leadingScaffold(t)
	w.passes(1, "scenarios/repeated.yaml", "--clock", "real")
	w.passesOnTheVirtualClock(1, "scenarios/days.yaml")
	w.repeat("scenarios/repeated.yaml", *repeats)
}
