//go:build acceptance

package serve_test

import (
	"bufio"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const (
	web = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "nginx:1"}]}
`
	widget = `{apiVersion: test.example.com/v1, kind: Widget, metadata: {name: w}, spec: {colour: red}}`
)

// shell runs real kubectl, from $KUBECTL or the PATH, against a server of its own.
type shell struct {
	*testing.T
	dir string
}

func newShell(t *testing.T) shell {
	s := shell{T: t, dir: t.TempDir()}
	start(t, filepath.Join(s.dir, "config"))
	return s
}

func (s shell) command(line string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.Context(), 3*time.Minute)
	s.Cleanup(cancel)
	arguments := append([]string{"--kubeconfig", filepath.Join(s.dir, "config"), "--cache-dir", filepath.Join(s.dir, "cache")}, strings.Fields(line)...)
	return exec.CommandContext(ctx, cmp.Or(os.Getenv("KUBECTL"), "kubectl"), arguments...)
}

// feed runs a command with input, and checks its success and that its output matches a pattern.
func (s shell) feed(input, line string, succeeds bool, pattern string) {
	s.Helper()
	command := s.command(line)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if (err == nil) != succeeds || !regexp.MustCompile("(?s)"+pattern).Match(output) {
		s.Fatalf("kubectl %s: %v; want %q in:\n%s", line, err, pattern, output)
	}
}

func (s shell) run(line, pattern string) {
	s.Helper()
	s.feed("", line, true, pattern)
}

func (s shell) deploy() {
	s.Helper()
	s.feed(web, "apply -f -", true, "^deployment.apps/web created\n$")
	s.run("wait --for=condition=Available --timeout=2m deployment/web", "condition met")
}

func TestKubectlReadsAndChanges(t *testing.T) {
	s := newShell(t)
	s.deploy()
	s.run("expose deployment web --port=80", "exposed")
	s.run("get all -o wide", `pod/web-\S+ +1/1 +Running .*service/web +ClusterIP +10\.96\..*deployment.apps/web +1/1 +1 +1 .*nginx:1`)
	s.run("describe deployment web", `1 desired \| 1 updated \| 1 total \| 1 available.*NewReplicaSet: +web-`)
	s.run("describe pods", `Status: +Running.*Ready: +True`)
	s.run("describe service web", `Endpoints: +10\.244\.0\.2:80`)
	s.feed(web, "apply -f -", true, "unchanged")
	s.feed(strings.Replace(web, ", labels: {tier: front}", "", 1), "apply -f -", true, "configured")
	s.run("get deployments -l tier", "No resources found")
	s.feed(strings.Replace(web, "selector", "selecter", 1), "apply -f -", false, `unknown field "spec.selecter"`)

	s.run("scale deployment web --replicas=3", "scaled")
	s.run("wait --for=jsonpath={.status.readyReplicas}=3 --timeout=2m deployment/web", "condition met")
	s.run(`patch deployment web -p {"spec":{"template":{"spec":{"containers":[{"name":"web","image":"nginx:2"}]}}}}`, "patched")
	s.run("rollout status deployment web", "successfully rolled out")
	s.run("rollout undo deployment web", "rolled back")
	s.run(`patch deployment web --type=json -p [{"op":"replace","path":"/spec/replicas","value":2}]`, "patched")
	s.run("get deployment web -o jsonpath={.spec.replicas},{..image}", "^2,nginx:1$")
}

func TestKubectlAppliesOnTheServer(t *testing.T) {
	s := newShell(t)
	s.feed(web+"---\n"+widget, "apply --server-side -f -", true, "web serverside-applied.*w serverside-applied")
	blue := strings.Replace(widget, "red", "blue", 1)
	s.feed(blue, "apply --server-side --field-manager=rival -f -", false, `conflict with "kubectl".*\.spec\.colour`)
	s.feed(blue, "apply --server-side --field-manager=rival --force-conflicts -f -", true, "serverside-applied")
	s.run("describe widget w", "Colour: +blue")
	s.run(`patch widget w --type=merge -p {"spec":{"colour":"green"}}`, "patched")
	s.feed(strings.Replace(widget, "name: w", "name: v", 1), "apply -f -", true, "created")
	s.run("get widgets -o jsonpath={..colour}", "^red green$")
}

func TestKubectlDeletesWithEachCascade(t *testing.T) {
	s := newShell(t)
	s.deploy()
	s.run("delete deployment web --cascade=orphan", "deleted")
	s.run("get replicasets,pods -o name", `^replicaset\S+\npod\S+\n$`)
	s.deploy()
	s.run("delete deployment web --cascade=foreground", "deleted")
	s.run("get replicasets,pods", "No resources found")
	s.deploy()
	s.run("delete deployment web --cascade=background", "deleted")
	s.run("wait --for=delete --timeout=2m pods -l app=web", "")
	s.run("get replicasets,pods", "No resources found")
	s.run("create namespace shop", "created")
	s.feed(web, "apply -n shop -f -", true, "created")
	s.run("delete namespace shop", "deleted")
	s.run("get pods -A", "No resources found")
}

func TestKubectlWatches(t *testing.T) {
	s := newShell(t)
	s.deploy()
	watch := s.command("get deployments --watch")
	output, err := watch.StdoutPipe()
	check(t, err)
	check(t, watch.Start())
	defer func() { _, _ = watch.Process.Kill(), watch.Wait() }()
	lines := bufio.NewScanner(output)
	await := func(text string) {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		t.Fatalf("the watch ended with no %q", text)
	}
	await("1/1")
	s.run("scale deployment web --replicas=2", "scaled")
	await("2/2")
}
