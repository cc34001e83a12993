//go:build acceptance

package acceptance

import (
	"strconv"
	"strings"
	"testing"
)

func TestAPythonScriptPasses(t *testing.T) {
	t.Parallel()
	newWorkspace(t, "greeter").passes(2, "scenarios", "--backend", "fake,envtest")
}

// probe has the script try one request, and expects the status of the answer.
func probe(t *testing.T, flag string, status int) *workspace {
	w := newWorkspace(t, "greeter")
	w.write("probe.yaml", `{apiVersion: rehearse/v1, kind: Scenario, name: probe, controller: greeter, args: [`+flag+`],
  given: [{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: nginx}]}}],
  allow: [{check: cleanup, because: the answer has no owner}],
  steps: [{expect: {object: configmap/answer, match: {data: {code: "`+strconv.Itoa(status)+`"}}}}]}`)
	return w
}

func TestARequestWithNoTokenIsRefused(t *testing.T) {
	t.Parallel()
	probe(t, "--try-without-token", 401).passes(1, "probe.yaml")
}

func TestAnUnsupportedRequestIsRefusedAndNamed(t *testing.T) {
	t.Parallel()
	w := probe(t, "--try-exec", 501)
	// The script saw its 501, so the one finding is the request itself.
	if found := w.rehearse(1, "run", "probe.yaml").errors(); !strings.Contains(found, "pods/exec") || strings.Contains(found, "\n") {
		t.Error(found)
	}
}

func TestWhatDoesNotStartGivesNoVerdictAndItsLastOutput(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		settings string
		want     []string
	}{
		"never connects": {`command: [sh, -c, "echo $((6*7)) peers awaited; sleep 600"]`, []string{"did not connect", "42 peers awaited"}},
		"exits":          {`command: [sh, -c, "echo $((6*7)) bad flags >&2; exit 7"]`, []string{"exit status 7", "42 bad flags"}},
		"panics":         {`command: [sh, -c, "echo panic: $((6*7)) >&2; exit 2"]`, []string{"panic: 42"}},
		"is missing":     {`command: [bin/manager]`, []string{"bin/manager does not exist"}},
		"does not build": {"command: [bin/manager]\n    build: [go, build, -o, bin/manager, main.go]", []string{"the build failed", "undefined: run"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t, "greeter")
			w.write("main.go", "package main\n\nfunc main() { run() }\n")
			w.replace("rehearse.yaml", "command: [python3, greeter.py]", test.settings)
			w.contains(w.exits(3, "rehearse", "run", "scenarios"), test.want...)
		})
	}
}

func TestAnOperatorWithLeaderElectionWebhooksAndAMockPasses(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "database")
	w.contains(w.passes(6, "scenarios", "--backend", "fake,envtest"), `groups="",resources=secrets,verbs=delete`)
}

func TestAMissingRuleIsNamedAsAMarker(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "database")
	w.replace("config/install.yaml", "databases/status, databases/finalizers", "databases/status")
	for _, backend := range []string{"fake", "envtest"} {
		w.contains(w.rehearse(1, "run", "scenarios", "--name", "billed", "--backend", backend).errors(),
			"rbac: create statefulset/orders", "// +kubebuilder:rbac:groups=example.com,resources=databases/finalizers,verbs=update")
	}
}
