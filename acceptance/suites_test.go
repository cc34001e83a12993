//go:build acceptance && suites

package acceptance

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// runners describes each format's suite in testdata/suites. file has an expectation to get wrong, and impatience
// makes the runner give up on that sooner.
var runners = map[string]struct {
	command, impatience []string
	tests               int
	file                string
}{
	"chainsaw": {[]string{"chainsaw", "test", "chainsaw"}, []string{"--assert-timeout", "10s"}, 4, "chainsaw/scales/chainsaw-test.yaml"},
	"kuttl":    {[]string{"kubectl", "kuttl", "test", "kuttl"}, []string{"--timeout", "10"}, 3, "kuttl/scales/01-assert.yaml"},
}

func eachRunner(t *testing.T, test func(w *workspace, name string, command []string)) {
	t.Parallel()
	for name, runner := range runners {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newWorkspace(t, "suites"), name, runner.command)
		})
	}
}

func TestSuitePassesAndItsRecordingToo(t *testing.T) {
	eachRunner(t, func(w *workspace, name string, command []string) {
		for _, controller := range []string{"foo", "foo-runtime"} {
			if passed := w.drive(0, command, "--with", controller, "--strict", "--record", "recorded"); len(passed.Results) != 1 || passed.Results[0].Verdict != "pass" {
				w.Fatal(passed.text)
			}
			w.passes(runners[name].tests, "recorded", "--strict")
		}
		w.contains(w.read("recorded/scales.yaml"), "patch: {object: foo/web, merge: {spec: {replicas: 3}}}", "availableReplicas: 3")
		w.contains(w.read("recorded/collects.yaml"), "delete: foo/web")
		if scales := w.read("recorded/scales.yaml"); strings.Contains(scales, "delete") || strings.Contains(scales, name) {
			w.Fatalf("the clean-up or the namespace is in:\n%s", scales)
		}
		w.passes(2*runners[name].tests, "recorded", "--backend", "fake,envtest")
		w.drive(0, command, "--with", "foo-runtime", "--strict", "--backend", "envtest")
	})
}

func TestSuiteFailsOnAWrongExpectation(t *testing.T) {
	eachRunner(t, func(w *workspace, name string, command []string) {
		w.replace(runners[name].file, "availableReplicas: 3", "availableReplicas: 4")
		failed := w.drive(1, slices.Concat(command, runners[name].impatience), "--with", "foo", "--record", "recorded")
		w.contains(failed.errors(), "expect: the command failed: exit status 1")
		w.contains(failed.text, "status.availableReplicas", "did not say that they passed: scales\n")
		w.passes(runners[name].tests-1, "recorded")
	})
}

// Foo's status and Deployment are right all the same, so the suite passes.
func TestSuiteMissesABugThatDriveFinds(t *testing.T) {
	eachRunner(t, func(w *workspace, _ string, command []string) {
		config := filepath.Join(checkout, "controllers/foo/config")
		w.do("go", "build", "-C", checkout, "-o", w.path("foo"), "./controllers/foo/cmd/foo-controller")
		w.write("rehearse.yaml", "{apiVersion: rehearse/v1, kind: Project, controllers: {shipped: {command: [./foo], rbac: [role.yaml], crds: ["+config+"/crd/bases]}}}")
		w.write("role.yaml", w.read(config+"/clientgo/role.yaml"))
		w.drive(0, command, "--with", "shipped", "--strict")

		w.replace("role.yaml", "  - foos/finalizers\n", "")
		found := w.drive(1, command, "--with", "shipped")
		if errors := found.errors(); !strings.HasPrefix(errors, "rbac: create deployment/") || strings.Contains(errors, "\n") {
			w.Fatal(found.text)
		}
		w.contains(found.errors(), "resources=foos/finalizers,verbs=update", "(test ")
	})
}

func TestSuiteMissesABugThatExploringItsRecordingFinds(t *testing.T) {
	eachRunner(t, func(w *workspace, _ string, command []string) {
		w.drive(0, command, "--with", "foo-tutorial", "--record", "recorded")
		w.passes(1, "recorded", "--name", "scales")
		w.contains(w.rehearse(1, "explore", "recorded", "--name", "scales").errors(), "ownership: foo-tutorial created deployment/", "which it knew was being deleted")

		w.drive(0, command, "--with", "foo", "--record", "recorded")
		w.rehearse(0, "explore", "recorded")
	})
}

func TestSuiteWithAJobIsUnverified(t *testing.T) {
	t.Parallel()
	w, command := newWorkspace(t, "suites"), []string{"chainsaw", "test", "containers"}
	w.contains(w.drive(0, command, "--with", "foo").text, "smoke: unverified", "--backend kind", "job/probe")
	w.contains(w.drive(1, command, "--with", "foo", "--strict").text, "FAIL  smoke")
}

// The fake would pass this Job, whose program does not exist.
func TestOnKindADrivenSuiteHasContainers(t *testing.T) {
	w := newWorkspace(t, "")
	w.write("suite.sh", `kubectl create namespace real
kubectl config set-context --current --namespace real
kubectl wait --for create serviceaccount/default --timeout 2m
echo '{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "probe"}, "spec": {"backoffLimit": 0,
  "template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "probe", "image": "nginx:latest", "command": ["/missing"]}]}}}}' | kubectl create -f -
kubectl run web --image nginx:latest
kubectl wait job/probe --for condition=Failed --timeout 3m
kubectl wait pod/web --for condition=Ready --timeout 3m
kubectl logs web
kubectl exec web -- /missing 2>&1 | grep -i 'no such file'
`)
	if passed := w.drive(0, []string{"sh", "-e", "suite.sh"}, "--with", "foo", "--strict", "--backend", "kind"); len(passed.Results) != 1 {
		t.Fatal(passed.text)
	}
}

// BenchmarkSuiteOnTheFakeAndOnANewKindCluster times the Chainsaw suite from the command's start to its verdict,
// which leaves out the deletion of the cluster.
func BenchmarkSuiteOnTheFakeAndOnANewKindCluster(b *testing.B) {
	w := newWorkspace(b, "suites")
	var spent [2]time.Duration
	for b.Loop() {
		for i, backend := range []string{"fake", "kind"} {
			command := exec.CommandContext(b.Context(), "rehearse", append([]string{"drive", "--with", "foo", "--backend", backend, "--"}, runners["chainsaw"].command...)...)
			command.Dir = w.dir
			output, err := command.StdoutPipe()
			w.must(err)
			began, text := time.Now(), ""
			w.must(command.Start())
			for lines := bufio.NewScanner(output); lines.Scan(); text += lines.Text() + "\n" {
				if strings.HasPrefix(lines.Text(), "ok ") {
					spent[i] += time.Since(began)
				}
			}
			if err := command.Wait(); err != nil || !strings.Contains(text, "\nok ") {
				b.Fatalf("on %s: %v\n%s", backend, err, text)
			}
		}
	}
	b.ReportMetric(spent[0].Seconds()/float64(b.N), "s-fake")
	b.ReportMetric(spent[1].Seconds()/float64(b.N), "s-kind")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "times-faster")
}
