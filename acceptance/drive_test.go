//go:build acceptance

package acceptance

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// drive runs a command under `rehearse drive`, which must end with that code.
func (w *workspace) drive(code int, command []string, flags ...string) (r report) {
	w.Helper()
	file := filepath.Join(w.TempDir(), "report.json")
	r.text = w.exits(code, slices.Concat([]string{"rehearse", "drive", "--json", file}, flags, []string{"--"}, command)...)
	w.must(json.Unmarshal([]byte(w.read(file)), &r))
	return r
}

func TestAKubebuilderProjectsOwnEnvtestSuitesPassUnderDrive(t *testing.T) {
	t.Parallel()
	w := newKubebuilderProject(t)
	w.do("make", "manifests", "generate")
	w.env = []string{"KUBEBUILDER_ASSETS=" + w.path("none")}
	goTest := func(words string) []string { return strings.Fields("go test -vet=off " + words) }
	passed := w.drive(0, goTest("./internal/controller"), "--strict")
	if w.contains(passed.text, "ok  \texample.com/shop/internal/controller"); passed.Results[0].Verdict != "pass" {
		t.Fatal(passed.text)
	}

	// These specs need what stock envtest lacks, and a server that calls the suite's own webhook.
	w.write("internal/controller/cluster_test.go", w.read(filepath.Join(checkout, "acceptance/testdata/envtest/cluster_test.go.txt")))
	w.write("internal/webhook/v1/called_test.go", w.read(filepath.Join(checkout, "acceptance/testdata/envtest/called_test.go.txt")))
	eachItsOwn := append(goTest("-v -exec"), "rehearse drive --strict --", "./internal/controller", "./internal/webhook/v1")
	w.replace("internal/webhook/v1/store_webhook.go", "return nil, nil", `return nil, context.DeadlineExceeded`)
	w.contains(w.do(eachItsOwn...), "Ran 2 of 2 Specs", "Ran 1 of 1 Specs")
}

func TestADrivenSuitesOwnNamespacesHaveTheMocks(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "")
	w.write("rehearse.yaml", `{apiVersion: rehearse/v1, kind: Project,
  controllers: {caller: {command: [sh, -ec, 'kubectl get configmaps -A --watch -o name | while read -r _; do python3 call.py; done']}},
  mocks: {web: {hosts: ["*.${NAMESPACE}.svc"], routes: {ready: GET /ready}}}}`)
	w.write("call.py", "import urllib.request\nurllib.request.urlopen('http://web.own.svc/ready')\nopen('called', 'w')\n")
	w.drive(0, []string{"sh", "-ec", "kubectl create namespace own; kubectl create configmap c -n own; until [ -f called ]; do sleep 0.1; done"},
		"--with", "caller", "--strict", "--timeout", "3m")
}
