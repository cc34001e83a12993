//go:build acceptance

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// shellHelpers are for scripts: `put NAMESPACE YAML` applies, and `foo NAMESPACE NAME SPEC` applies a Foo.
const shellHelpers = `put() { printf '# YAML\n%s\n' "$2" | kubectl apply -n "$1" -f -; }
foo() { put "$1" "{apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: $2}, spec: $3}"; }
order() { kubectl create configmap order -n "$1" --from-literal "do=$2"; }
available() { kubectl wait -n "$1" "foo/$2" --for "jsonpath={.status.availableReplicas}=$3" --timeout 1m; }
`

// suite runs a script that uses kubectl, from a file.
func (f *folder) suite(script string, flags ...string) *process {
	f.must(os.WriteFile(filepath.Join(f.dir, "suite.sh"), []byte(shellHelpers+script), 0o644))
	return f.rehearse(append(append([]string{"drive"}, flags...), "--", "sh", "-e", "suite.sh")...)
}

func (f *folder) wantFile(name string, has, lacks []string) {
	f.t.Helper()
	text := f.read(name)
	for _, part := range has {
		if !strings.Contains(text, part) {
			f.t.Errorf("%s lacks %q:\n%s", name, part, text)
		}
	}
	for _, part := range lacks {
		if strings.Contains(text, part) {
			f.t.Errorf("%s has %q:\n%s", name, part, text)
		}
	}
}

func TestDrivenTestsSideBySideAreRecordedApart(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil)
	f.env = []string{"HOME=" + f.dir}
	f.suite(`
put default '{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: notes.test.example.com},
  spec: {group: test.example.com, scope: Cluster, names: {kind: Note, plural: notes},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}'
scales() {
  kubectl create namespace test-scales
  foo test-scales web '{deploymentName: front, replicas: 1}'
  available test-scales web 1
  kubectl patch -n test-scales foo web --type merge -p '{"spec": {"replicas": 3}}'
  available test-scales web 3
  kubectl patch -n test-scales foo web --type json -p '[{"op": "replace", "path": "/spec/replicas", "value": 2}]'
  available test-scales web 2
  ! kubectl patch -n test-scales foo web --type merge -p '{"spec": {"replicas": -1}}'
  kubectl scale -n test-scales deployment front --replicas 5
  kubectl wait -n test-scales deployment/front --for 'jsonpath={.spec.replicas}=2'
  kubectl delete -n test-scales foo web
  kubectl delete namespace test-scales
}
orphans() {
  kubectl create namespace test-orphans
  put test-orphans '{apiVersion: test.example.com/v1, kind: Note, metadata: {name: memo}, about: test-orphans, script: "${NAMESPACE} ${HOME}"}'
  foo test-orphans web '{deploymentName: test-orphans-front, replicas: 1}'
  available test-orphans web 1
  kubectl delete -n test-orphans foo web --cascade=orphan
  kubectl get -n test-orphans deployment test-orphans-front
  kubectl delete note memo
  kubectl delete namespace test-orphans
}
scales & first=$!
orphans & wait $!
wait $first
`, "--with", "foo-runtime", "--strict", "--record", "out").exits(0, "1 passed (", "recorded 2 of")

	f.wantFile("out/test-scales.yaml", []string{
		"patch: {object: foo/web, merge: {spec: {replicas: 3}}}", "json: [{op: replace, path: /spec/replicas, value: 2}]", "availableReplicas: 3",
		"rejected: {reason: Invalid}", "subresource: scale", "ownedBy: foo/web",
	}, []string{"delete", "Note", "namespace:", "last-applied", "resourceVersion", "observedGeneration", "lastTransitionTime"})
	f.wantFile("out/test-orphans.yaml", []string{
		"kind: CustomResourceDefinition", `about: "${NAMESPACE}"`, `"$${NAMESPACE} $${HOME}"`, "cascade: orphan", `object: "deployment/${NAMESPACE}-front"`, "ownedBy: none",
	}, []string{"note/memo", "test-orphans-front"})
	f.rehearse("run", "out", "--strict").exits(0, "2 passed")
	if _, err := os.Stat(filepath.Join(f.dir, ".kube")); err == nil {
		t.Error("something was written to ~/.kube")
	}
}

func TestDriveFindsWhatTheSuiteDoesNotAssert(t *testing.T) {
	t.Parallel()
	// Each suite cleans up at once, which would remove the evidence.
	const tidy = "; kubectl delete configmap order -n t; kubectl delete namespace t"
	const busy = `(n=0; while [ ! -f done ]; do n=$((n+1)); kubectl create configmap "c$n"; done) >/dev/null & `
	for name, test := range map[string]struct{ script, want string }{
		"ownership":                   {"kubectl create secret generic db -n t; order t steal" + tidy, "ownership: obedient deleted secret/db, which it did not make"},
		"cleanup":                     {"order t leak" + tidy, "cleanup: serviceaccount/leaked, which obedient made, stayed"},
		"cleanup with no clean-up":    {"order t leak", "cleanup: serviceaccount/leaked, which obedient made, stayed"},
		"settles beside another test": {busy + "order t fidget" + tidy + "; touch done", "settles: obedient never came to rest: with no new input it changed configmap/order"},
		"alive":                       {"order t panic; sleep 600", "alive: the controller crashed with panic: told to panic"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output := newFolder(t, nil).suite("kubectl create namespace t; "+test.script, "--with", "obedient").exits(1, test.want)
			if strings.Contains(output, "the command failed") || name != "alive" && !strings.Contains(output, "(namespace t)") {
				t.Error(output)
			}
		})
	}
}

func TestDriveSaysWhenANamespaceTookTheEvidenceAlong(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil)
	f.suite("kubectl create namespace t; order t leak; kubectl delete namespace t", "--with", "obedient", "--record", "out").exits(0, "`cleanup` could not tell")
	f.rehearse("run", "out").exits(1, "cleanup: serviceaccount/leaked")
}

func TestDriveTakesABaseline(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil)
	const script = `kubectl create namespace t$$; kubectl create secret generic db -n t$$; order t$$ steal`
	f.suite(script, "--with", "obedient", "--baseline", "known.yaml", "--update-baseline").exits(0, "1 added")
	f.suite(script, "--with", "obedient", "--baseline", "known.yaml").exits(0, "1 known finding")
	f.suite(script+"; false", "--with", "obedient", "--baseline", "known.yaml").exits(1, "the command failed")
}

func TestDriveNamesEachTestThatNeedsAContainer(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil)
	const script = `
for name in job pod exec logs forward fixture; do put default "{apiVersion: v1, kind: Namespace, metadata: {name: $name}}"; done
kubectl create job probe -n job --image busybox -- false
kubectl wait -n job job/probe --for condition=Complete
kubectl run probe -n pod --image busybox --restart Never -- false
kubectl wait -n pod pod/probe --for condition=Ready
for name in exec logs forward fixture; do foo $name web '{deploymentName: web, replicas: 1}'; available $name web 1; done
kubectl exec -n exec deployment/web -- true || true
kubectl logs -n logs deployment/web || true
kubectl port-forward -n forward deployment/web :80 || true
kubectl run plain -n fixture --image nginx
kubectl create job unread -n fixture --image busybox
kubectl get pods -n fixture -l 'app=nginx'
kubectl get pod plain -n fixture
`
	f.suite(script, "--with", "foo", "--json", "r.json", "--record", "out").exits(0, "job: unverified", "--backend kind runs it",
		"it started job/probe and waited for it", "it started pod/probe", "`exec` of pod/web-", "`logs` of pod/web-", "`port-forward` of pod/web-")
	f.wantVerdicts("r.json", "sh -e suite.sh: pass, job: skip, pod: skip, exec: skip, logs: skip, forward: skip")
	f.wantFile("out/job.yaml", []string{"unverified"}, []string{"succeeded"})

	f.suite("kubectl create job probe --image busybox; kubectl get job probe", "--strict", "--json", "r.json").exits(1, "default", "unverified")
	f.wantVerdicts("r.json", "sh -e suite.sh: pass, default: fail expect")
	f.suite("kubectl create job writer --image busybox; kubectl get configmap written").exits(1, "it started job/writer, which did no work")
}

func TestDriveKeepsSecretsOutOfReportsAndRecordings(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil)
	f.env = []string{"API_TOKEN=sesame-inherited"}
	output := f.suite(`
kubectl create secret generic db --from-literal dsn=sesame-one --from-literal port=5432
kubectl create secret docker-registry pull --docker-username me --docker-password sesame-two
put default '{apiVersion: v1, kind: Secret, metadata: {name: applied}, stringData: {a: sesame-three}}'
put default '{apiVersion: v1, kind: Secret, metadata: {name: applied}, stringData: {a: sesame-four}}'
kubectl patch secret applied --type json -p '[{"op": "add", "path": "/data/b", "value": "c2VzYW1lLWZpdmU="}]'
kubectl create configmap copy --from-literal "url=pg://db/sesame-one" --from-literal "auth=$API_TOKEN"
order default blab
kubectl get secrets -o name
`, "--with", "obedient", "--record", "out", "--html", "r.html").exits(0, "recorded 1 of")
	f.wantFile("out/default.yaml", []string{"stand-in", "port: NTQzMg==", "kubernetes.io/dockerconfigjson"}, nil)
	f.rehearse("run", "out").exits(0, "1 passed")

	output += f.rehearse("drive", "--json", "r.json", "--", "sh", "-c", "kubectl create secret generic db --from-literal dsn=sesame-six; false").exits(1, "dsn=***")
	for _, text := range []string{output, f.read("out/default.yaml"), f.read("r.html"), f.read("r.json")} {
		if strings.Contains(text, "sesame") || strings.Contains(text, "c2VzYW1l") {
			t.Errorf("a secret is shown:\n%.3000s", text)
		}
	}
}

func TestARecordingWaitsForTimersAndLeavesOutWhatIsRandom(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil)
	f.suite(`order default draw
until kubectl get serviceaccounts -l drawn -o name | grep drawn-; do sleep 0.2; done
kubectl get "$(kubectl get serviceaccounts -l drawn -o name)"
kubectl label configmap order next=step
`, "--with", "obedient", "--record", "out").exits(0, "leaves out what a replay did not repeat: serviceaccount/drawn-", "metadata.annotations.luck")
	f.wantFile("out/default.yaml", []string{"object: serviceaccount/drawn-*", "ownedBy: configmap/order", "drawn: late"}, []string{"luck"})
	f.rehearse("run", "out", "--seed", "9").exits(0, "1 passed")
}

func TestARecordingReplacesOnlyAnUneditedRecording(t *testing.T) {
	t.Parallel()
	mine := passing("mine")
	f := newFolder(t, map[string]string{"out/default.yaml": mine})
	record := func(code int, script string) string {
		return f.suite("foo default web '{deploymentName: web, replicas: "+script, "--with", "foo", "--record", "out").exits(code)
	}
	record(0, "1}'")
	record(0, "2}'")
	f.wantFile("out/default-2.yaml", []string{"replicas: 2"}, nil)
	if output := record(1, "3}'; false"); !strings.Contains(output, "not recorded, since the command failed") {
		t.Error(output)
	}
	edited := f.read("out/default-2.yaml") + "  - expect: deployment/web\n"
	f.must(os.WriteFile(filepath.Join(f.dir, "out/default-2.yaml"), []byte(edited), 0o644))
	record(0, "4}'")
	if f.read("out/default.yaml") != mine || f.read("out/default-2.yaml") != edited || !strings.Contains(edited, "replicas: 2") {
		t.Error("a file was lost")
	}
	f.rehearse("run", "out").exits(0, "3 passed")
}
